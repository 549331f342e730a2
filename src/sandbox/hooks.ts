import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LFS_HOOK } from "../platform/git/merging.ts";
import { type GitPlace, splitNul, tryGit } from "../platform/git/runner.ts";
import { type Env, pathsOf } from "../platform/paths.ts";
import { quoted as quote } from "../platform/shell.ts";
import { openSandbox } from "./confine.ts";
import type { Reach } from "./reach.ts";

export interface ConfinedHooks extends AsyncDisposable {
  /** Where git runs with those hooks. */
  place: GitPlace;
  /** False if there are hooks and no sandbox can be had, so that they run unconfined. */
  confined: boolean;
}

/** Settings in the form of GIT_CONFIG_PARAMETERS, whose quoting git reads as the shell does. */
export const configParameters = (settings: Iterable<string[]>): string =>
  [...settings].map((pair) => pair.map(quote).join("=")).join(" ");

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

async function hookFiles(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => /^[a-z0-9-]+$/.test(name) && isProgram(join(folder, name)));
}

/** The hooks that are set as `hook.<name>.command`, by that key. */
async function hookCommands(place: GitPlace): Promise<Map<string, string>> {
  const { stdout } = await tryGit(place, ["config", "-z", "--get-regexp", "^hook\\..*\\.command$"]);
  return new Map(
    splitNul(stdout.toString()).map((item) => {
      const [key = "", ...lines] = item.split("\n");
      return [key, lines.join("\n")];
    }),
  );
}

/**
 * The user's hooks run on an agent's files, so each is replaced by a script that starts it in the sandbox.
 * Git itself stays outside, where it can sign and push. `hookEnv` is what the hooks get in place of its environment.
 */
export async function confineHooks(
  place: GitPlace,
  hooksFolder: string,
  reach: Reach,
  hookEnv: Env = place.env,
): Promise<ConfinedHooks> {
  const [files, commands] = await Promise.all([hookFiles(hooksFolder), hookCommands(place)]);
  const hasHooks = files.length + commands.size > 0;
  await using cleanups = new AsyncDisposableStack();
  const sandbox = hasHooks ? cleanups.use(await openSandbox("git hooks", reach, place.env)).argv : null;
  if (!sandbox) {
    const hooks = files.length > 0 ? hooksFolder : "/dev/null";
    return { place: { ...place, hooks }, confined: !hasHooks, [Symbol.asyncDispose]: async () => {} };
  }

  // The scripts run unconfined, so they cannot be in the temporary folder, which some agents can write.
  const parent = join(pathsOf(place.env).cache, "hooks");
  await mkdir(parent, { recursive: true });
  const folder = await mkdtemp(join(parent, "run-"));
  cleanups.defer(() => rm(folder, { recursive: true, force: true }));
  const write = (name: string, ...lines: string[]): Promise<void> =>
    writeFile(join(folder, name), ["#!/bin/sh", ...lines, ""].join("\n"), { mode: 0o700 });

  // A git that a hook starts is inside the sandbox already, so it gets the real hooks back.
  const real = configParameters([["core.hooksPath", hooksFolder], ...commands]);
  const changes = Object.keys({ ...place.env, ...hookEnv })
    .filter((name) => hookEnv[name] !== place.env[name] && /^[A-Za-z_]\w*$/.test(name))
    .map((name) => (hookEnv[name] === undefined ? `unset ${name}; ` : `export ${name}=${quote(hookEnv[name])}; `));
  const argv = [...sandbox, "/bin/sh", "-c", `${changes.join("")}exec "$@"`, "hook"];
  await write(
    "in-sandbox",
    `export GIT_CONFIG_PARAMETERS="$GIT_CONFIG_PARAMETERS "${quote(real)}`,
    `exec ${argv.map(quote).join(" ")} "$@"`,
  );
  const inSandbox = quote(join(folder, "in-sandbox"));
  for (const name of files) {
    const hook = join(hooksFolder, name);
    const start = LFS_HOOK.test(readFileSync(hook, "utf8")) ? "" : inSandbox;
    await write(name, `exec ${start} ${quote(hook)} "$@"`);
  }
  const config = { ...place.config };
  for (const [key, command] of commands) config[key] = `${inSandbox} /bin/sh -c ${quote(`${command} "$@"`)} hook`;

  const kept = cleanups.move();
  return {
    place: { ...place, hooks: folder, config },
    confined: true,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
