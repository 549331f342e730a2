import * as z from "zod/mini";
import type { Notice } from "../model/notice.ts";
import { PROJECT_COMMANDS, type ProjectCommand, type Settings } from "../model/settings.ts";
import { cwd, method } from "./method.ts";

export interface SettingsView {
  /** With the repository's own keys, if `cwd` is in one. While a file is bad, these are the last good ones. */
  settings: Settings;
  /** What the user has set for that repository alone. Null outside one. */
  repository: { path: string; settings: Partial<Settings> } | null;
  path: string;
  problem: Notice | null;
  warnings: Notice[];
}

export const settingsMethods = {
  /** Also sends `settings` from then on. */
  "settings.get": method("overview", { cwd }).returns<SettingsView>(),
  /** `key` may be dotted. `text` is the value as a person types it; null takes the key out. */
  "settings.set": method("user", {
    cwd,
    key: z.string(),
    text: z.nullable(z.string()),
    /** For the repository that holds `cwd` only. */
    repo: z.optional(z.boolean()),
  }).returns<SettingsView>(),
  /** The repository's `.codiva/prompt.md`. */
  "settings.prompt": method("read", { cwd }).returns<string>(),
  /** Empty text deletes the file. */
  "settings.setPrompt": method("user", { cwd, text: z.string() }).returns(),
};

export interface FoundCommand {
  key: ProjectCommand;
  command: string;
  /** The files that it was found in. */
  source: string;
  /** The repository has this command already, and it stays. */
  isSet: boolean;
}

export interface FoundCommands {
  commands: FoundCommand[];
  /** Files that could not be read. */
  problems: Notice[];
}

export const initMethods = {
  "init.find": method("read", { cwd }).returns<FoundCommands>(),
  /** Takes the commands as the user was shown them, and stores them as theirs for this repository. */
  "init.store": method("user", {
    cwd,
    commands: z.array(z.object({ key: z.enum(PROJECT_COMMANDS), command: z.string() })),
  }).returns(),
  /** True once for a repository, if it has commands to find and none set. */
  "init.offer": method("user", { cwd }).returns<boolean>(),
};

export interface SettingsNotifications {
  /** The configuration changed: ask for it again. */
  settings: Record<string, never>;
}
