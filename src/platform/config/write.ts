import { CodedError, refusal } from "../../i18n/errors.ts";
import { editDocument, nest } from "./edit.ts";
import { readText, writeText } from "./file.ts";
import { parseDocument, parseSettings, sectionOf } from "./parse.ts";
import { checkSetting, locateKey, takenPoolName, unknownName } from "./schema.ts";
import { holdsEverywhere, REPOSITORIES } from "./table.ts";

/** Reads a value as typed on a command line: text as it is, a list as JSON or with commas, all else as JSON. */
export function parseSettingValue(key: string, text: string): unknown {
  const { shape } = locateKey(key);
  if (shape.type === "string") return text;
  try {
    const value: unknown = Bun.JSONC.parse(text);
    if (Array.isArray(value) || (shape.type && shape.type !== "array")) return value;
  } catch {
    // Not JSON. Where plain text will not do, the check before writing says what is allowed.
  }
  // A command is not split at commas, since one of its arguments may hold a comma.
  const isCommand = /^(hosts|agents)\./.test(key);
  if (shape.type !== "array" || isCommand || text.trimStart().startsWith("[")) return text;
  return text
    .split(/,(?![^{]*\})/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/**
 * Sets one key, or removes it when `value` is undefined; with `repo`, for that repository only. Another bad value in
 * the file is no obstacle; bad syntax is.
 */
export function setSetting(file: string, key: string, value: unknown, repo?: string): void {
  const { path } = locateKey(key);
  if (repo && holdsEverywhere(path[0])) throw refusal("configNotForOneRepository", { key: path[0] });
  if (value !== undefined) {
    const [top, ...names] = path;
    const checked = checkSetting("", top, nest(names, value));
    if ("problem" in checked) throw new CodedError(checked.problem);
    if (checked.unknown[0]) throw refusal("configNoSuchKey", { key: checked.unknown[0] });
  }
  const edit = (text: string, at: string[], to: unknown): string => {
    const { tree, problem } = parseDocument(file, text);
    if (problem) throw new CodedError(problem);
    return editDocument(text, tree, at, to);
  };
  const before = readText(file) ?? "";
  const { values, repositories } = parseSettings(file, before, "user");
  const section = repo && sectionOf(repositories, repo);
  const within = section ? [REPOSITORIES, section] : [];
  let after = edit(before, [...within, ...path], value);
  const namesPlace = value !== undefined && (path[0] === "hosts" || path[0] === "pools");
  const problem = namesPlace
    ? takenPoolName("", parseSettings(file, after, "user").values)
    : unknownName("", key, value, values);
  if (problem) throw new CodedError(problem);
  if (key === "agent" && (section ? repositories[section] : values)?.agent !== value) {
    // The model and the effort belonged to the previous agent.
    for (const stale of ["model", "effort"]) after = edit(after, [...within, stale], undefined);
  }
  if (after !== before) writeText(file, after, { secret: true });
}
