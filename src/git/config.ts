import { resolve } from "node:path";
import { type GitPlace, git, splitNul, tryGit } from "./runner.ts";

/** The user's values of the keys that match, by key in git's own lower case, with a leading `~` expanded. */
export async function readConfig(place: GitPlace, pattern: string, file?: string): Promise<Map<string, string>> {
  const source = file ? ["--file", file] : [];
  const { stdout } = await tryGit(place, ["config", ...source, "-z", "--type=path", "--get-regexp", pattern]);
  const values = new Map<string, string>();
  for (const item of splitNul(stdout.toString())) {
    const [key = "", ...lines] = item.split("\n");
    const value = lines.join("\n");
    // The runner turns hooks off with this value, which would hide the user's.
    if (key !== "core.hookspath" || value !== "/dev/null") values.set(key, value);
  }
  return values;
}

/** The hooks that git would run in this checkout. */
export async function hooksFolderOf(checkout: GitPlace): Promise<string> {
  const configured = (await readConfig(checkout, "^core\\.hookspath$")).get("core.hookspath");
  if (configured) return resolve(checkout.cwd, configured);
  return resolve(checkout.cwd, await git(checkout, ["rev-parse", "--git-common-dir"]), "hooks");
}
