// Git runs filters, merge drivers and diff drivers in the worktree, where any of them may find an agent's file.
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../platform/files.ts";
import type { Env } from "../platform/paths.ts";
import { quoted } from "../platform/shell.ts";
import { confinesOrMayRun, wrapperOf } from "./confine.ts";
import { type Reach, rulesOf } from "./reach.ts";
import { INSIDE, variablesOf, withVariables } from "./variables.ts";

const DRIVER_KEY = /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\..+\.(textconv|command))$/;

/** These run no file of the worktree, and need the user's keys. */
const KEPT_OUTSIDE = /^"?(\/[^"\s]*\/)?git[- ](lfs|crypt)"? [\w %-]+$/;

type Setting = [key: string, value: string | null];

/** Taking a checkpoint or the user's commits brings these about, and git 2.54 cannot be told to skip their hooks. */
const UNAVOIDABLE_EVENT = /^(post-index-change|reference-transaction|post-merge)$/;

/** The settings that name a program which git starts by itself. */
export function driversAmong(settings: Setting[]): Setting[] {
  const hooks = settings
    .filter(([key, event]) => /^hook\..+\.event$/.test(key) && UNAVOIDABLE_EVENT.test(event ?? ""))
    .map(([key]) => key.replace(/event$/, "command"));
  return settings.filter(([key]) => DRIVER_KEY.test(key) || hooks.includes(key));
}

const launcherIn = (folder: string): string => join(folder, "confine");

/** Git puts its own quoting around what a placeholder stands for, so each is passed as an argument. */
function confined(key: string, command: string, launcher: string): string {
  const start = `${quoted(launcher)} /bin/sh -c`;
  if (/^(diff|hook)\./.test(key)) return `${start} ${quoted(`${command} "$@"`)} driver`;
  if (key.endsWith(".process")) return `${start} ${quoted(command)}`;
  const placeholders: string[] = [];
  const pattern = key.startsWith("filter.") ? /%%|(["']?)(%f)\1/g : /%%|(["']?)(%[OABLPSXY])\1/g;
  const script = command.replace(pattern, (whole, _quote, name) => (name ? `"\${${placeholders.push(name)}}"` : whole));
  return [start.replaceAll("%", "%%"), quoted(script), "driver", ...placeholders].join(" ");
}

/** Settings that override the user's drivers with the same ones, started through the launcher in `folder`. */
export function confinedDrivers(drivers: Setting[], folder: string): Setting[] {
  return [...new Map(drivers)].flatMap(([key, command]): Setting[] =>
    command && !KEPT_OUTSIDE.test(command) ? [[key, confined(key, command, launcherIn(folder))]] : [],
  );
}

/** `folder` must be one that the reach protects. Inside a sandbox already, a driver runs as it is. */
export function writeDriverLauncher(folder: string, reach: Reach, env: Env): void {
  const temporary = join(reach.gitDir, "tmp");
  mkdirSync(temporary, { recursive: true });
  const walls = { rules: rulesOf(reach), network: reach.network, sockets: false };
  const variables = variablesOf(reach, env, { settings: folder, temporary });
  const wrapper = confinesOrMayRun("git filters and drivers", reach, env)
    ? [...withVariables(variables), ...wrapperOf(walls, env)]
    : [];
  const script = `#!/bin/sh\n[ -n "$${INSIDE}" ] && exec "$@"\nexec ${wrapper.map(quoted).join(" ")} "$@"\n`;
  writeWhole(launcherIn(folder), script);
  chmodSync(launcherIn(folder), 0o700);
}
