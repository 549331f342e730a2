import { existsSync, lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
// Loaded now, since an install replaces these files before its outcome is put into words.
import "../../i18n/describe.ts";
import { hasCode, messageOf, notice, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { IS_PUBLISHED, PACKAGE_ROOT, VERSION } from "../../platform/installation.ts";
import type { Env } from "../../platform/paths.ts";
import { type RunResult, run } from "../../platform/process.ts";

const CHECK_MS = 3000;
/** Someone who asked would rather wait for a slow registry than hear that it could not be checked. */
const ASKED_CHECK_MS = 10_000;
const INSTALL_MS = 15 * 60 * 1000;

export type UpdateCheck = { notice: Notice } & (
  | { state: "newer"; latest: string }
  | { state: "current" | "unknown" | "unpublished" }
);

/** Installations that something other than a plain global npm looks after, by a telling part of their path. */
const MANAGED: [path: RegExp, command: string][] = [
  [/\/_npx\//, "npx"],
  [/\/\.volta\//, "volta install"],
  [/\/mise\/installs\/npm-codiva\//, "mise use --global npm:"],
  [/\/(\.?nvm|\.?fnm|\.asdf|\.nodenv|mise)\//, "npm install --global"],
  [/\/pnpm\/global\//, "pnpm add --global"],
  [/\/yarn\/global\//, "yarn global add"],
  [/\/\.bun\/install\/global\//, "bun add --global"],
];

/** From the home folder, so that no repository's `.npmrc` can choose the registry. */
const npm = (args: string[], env: Env, timeoutMs: number): Promise<RunResult> =>
  run(["npm", ...args], { cwd: env.HOME ?? homedir(), env, timeoutMs });

const causeOf = ({ stderr }: RunResult): string =>
  stderr
    .trim()
    .replace(/^npm error /gm, "")
    .split("\n")
    .slice(0, 3)
    .join(", ");

/** Never rejects. An unpublished build asks nobody, since its name on the registry may be someone else's package. */
export async function checkForUpdate(env: Env, timeoutMs = CHECK_MS): Promise<UpdateCheck> {
  if (!IS_PUBLISHED) return { state: "unpublished", notice: notice("updateUnpublished") };
  try {
    const result = await npm(
      ["view", "codiva@latest", "version", "--fetch-retries=0", "--no-update-notifier"],
      env,
      timeoutMs,
    );
    const latest = result.stdout.toString().trim();
    if (result.code !== 0 || !/^\d+\.\d+\.\d+[\w.+-]*$/.test(latest)) throw new Error(causeOf(result));
    if (Bun.semver.order(latest, VERSION) <= 0)
      return { state: "current", notice: notice("updateCurrent", { version: VERSION }) };
    return { state: "newer", latest, notice: notice("updateNewer", { latest, version: VERSION }) };
  } catch (error) {
    const timedOut = hasCode(error, "programTimedOut");
    return {
      state: "unknown",
      notice: timedOut ? notice("updateNoAnswer") : notice("updateUnknown", { cause: messageOf(error) }),
    };
  }
}

/** The command that the user must run themselves, or null for a global npm install, which `installUpdate` serves. */
async function manualUpdateCommand(env: Env, version: string): Promise<string | null> {
  const root = realpathSync(PACKAGE_ROOT);
  const managed = MANAGED.find(([path]) => path.test(root))?.[1];
  if (managed) return `${managed}${managed.endsWith(":") ? "" : " "}codiva@${version}`;
  const global = join((await npm(["root", "--global"], env, 30_000)).stdout.toString().trim(), "codiva");
  // A link there leads to a checkout, which an install would cut off.
  if (existsSync(global) && !lstatSync(global).isSymbolicLink() && realpathSync(global) === root) return null;
  return root.includes("/node_modules/") ? `npm install codiva@${version}` : "git pull && npm ci";
}

export async function installUpdate(env: Env, version: string): Promise<Notice> {
  const result = await npm(["install", "--global", `codiva@${version}`], env, INSTALL_MS);
  if (result.code !== 0) throw refusal("updateFailed", { cause: causeOf(result), version });
  return notice("updateInstalled", { version });
}

/**
 * All of `/update` and `codiva update`. `confirm` is asked only when there is something that codiva can install, and
 * `during` may show what the user waits for.
 */
export async function update(
  env: Env,
  confirm: (version: string) => Promise<boolean>,
  during = <Result>(_step: "checking" | "updating", job: Promise<Result>): Promise<Result> => job,
): Promise<{ state: UpdateCheck["state"] | "installed" | "manual"; notice: Notice }> {
  const check = await during("checking", checkForUpdate(env, ASKED_CHECK_MS));
  if (check.state !== "newer") return check;
  const command = await during("checking", manualUpdateCommand(env, check.latest));
  if (command) return { state: "manual", notice: notice("updateByHand", { latest: check.latest, command }) };
  if (!(await confirm(check.latest))) return check;
  return { state: "installed", notice: await during("updating", installUpdate(env, check.latest)) };
}
