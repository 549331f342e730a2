// Where Gemini CLI keeps what the user has set.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../../../platform/process.ts";
import { settingsIn } from "../installation.ts";
import { fieldsOf, textOf } from "../wire.ts";

export const geminiHome = ({ env }: Place): string => join(env.GEMINI_CLI_HOME ?? env.HOME ?? "/", ".gemini");

export const listOf = (value: unknown): unknown[] => [value ?? []].flat();

/** The user's, and then the project's. */
export const geminiSettings = (place: Place): Record<string, unknown>[] =>
  [geminiHome(place), join(place.cwd, ".gemini")].map((folder) => settingsIn(join(folder, "settings.json"), Bun.JSONC));

/** Each override is a folder, with `*` for all below it and `!` to switch off. The last that fits decides. */
function isEnabled(overrides: unknown, cwd: string): boolean {
  const fits = (override: string): boolean => {
    const folder = override.replace(/^!|\*$/g, "");
    return override.endsWith("*") ? `${cwd}/`.startsWith(folder) : `${cwd}/` === folder;
  };
  return !listOf(overrides).map(textOf).findLast(fits)?.startsWith("!");
}

/** Of the extensions that are on in this folder. */
export function extensionFolders(place: Place): string[] {
  const root = join(geminiHome(place), "extensions");
  const enablement = settingsIn(join(root, "extension-enablement.json"), JSON);
  return (existsSync(root) ? readdirSync(root) : []).flatMap((entry) => {
    const { type, source } = settingsIn(join(root, entry, ".gemini-extension-install.json"), JSON);
    const folder = type === "link" ? textOf(source) : join(root, entry);
    const name = textOf(settingsIn(join(folder, "gemini-extension.json"), JSON).name);
    return name && isEnabled(fieldsOf(enablement[name]).overrides, place.cwd) ? folder : [];
  });
}

export function matches(pattern: unknown, text: string): boolean {
  try {
    return new RegExp(textOf(pattern)).test(text);
  } catch {
    // Gemini CLI drops a rule with a bad pattern.
    return false;
  }
}

/** A call's id starts with its tool's name. */
export const toolOfCall = (id: string): string => id.replace(/(__|-\d).*/s, "");
