import { homedir } from "node:os";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { notice } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { Settings } from "../../model/settings.ts";
import { isSameFile } from "../files.ts";
import { BYTE_ORDER_MARK } from "./file.ts";
import { checkSetting, isObject, takenPoolName, unknownName } from "./schema.ts";
import { holdsEverywhere, isSettingKey, REPOSITORIES, SETTINGS } from "./table.ts";

export type Scope = "user" | "repository";

export interface Reading {
  /** The keys whose values are good. */
  values: Partial<Settings>;
  /** The same for single repositories, by the path as it is written. */
  repositories: Record<string, Partial<Settings>>;
  problem: Notice | null;
  warnings: Notice[];
}

function positionOf(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<string>();
  for (const property of node.type === "object" ? (node.children ?? []) : []) {
    const [name, value] = property.children ?? [];
    const repeated = seen.has(name?.value) ? name : value && repeatedKey(value);
    if (repeated) return repeated;
    seen.add(name?.value);
  }
  return undefined;
}

/** The tree has as much as could be read, with offsets into `text`; it is undefined when there is no object. */
export function parseDocument(file: string, text: string): { tree: Node | undefined; problem: Notice | null } {
  try {
    return readDocument(file, text);
  } catch {
    // Brackets nested so deep that the parser ran out of stack.
    return { tree: undefined, problem: notice("configNotObject", { file }) };
  }
}

function readDocument(file: string, text: string): ReturnType<typeof parseDocument> {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(new RegExp(`^${BYTE_ORDER_MARK}`), " "), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const tree = root?.type === "object" ? root : undefined;
  const [first] = errors;
  if (first) {
    const fault = printParseErrorCode(first.error);
    return { tree, problem: notice("configSyntax", { file, ...positionOf(text, first.offset), fault }) };
  }
  if (root && !tree) return { tree, problem: notice("configNotObject", { file }) };
  const repeated = tree && repeatedKey(tree);
  if (!repeated) return { tree, problem: null };
  const { line } = positionOf(text, repeated.offset);
  return { tree, problem: notice("configRepeatedKey", { file, line, key: repeated.value }) };
}

/** Where a set of keys stands: in either file, or in the user's file under one repository's path. */
type Section = Scope | { path: string };

/** Returns the good values, and notes the rest in `reading`. */
function readSection(file: string, given: object, section: Section, reading: Reading): Partial<Settings> {
  const values: Partial<Settings> = {};
  const where = typeof section === "string" ? file : `${file} (${section.path})`;
  for (const [key, value] of Object.entries(given)) {
    if (!isSettingKey(key)) {
      const isKnown = key === "$schema" || (key === REPOSITORIES && section === "user");
      if (!isKnown) reading.warnings.push(notice("configUnknownKey", { file: where, key }));
    } else if (section === "repository" && !SETTINGS[key].repository) {
      reading.warnings.push(notice("configUserOnlyKey", { file, key }));
    } else if (typeof section !== "string" && holdsEverywhere(key)) {
      reading.warnings.push(notice("configNotForOneRepository", { key }));
    } else {
      const checked = checkSetting(where, key, value);
      if ("problem" in checked) reading.problem ??= checked.problem;
      else {
        Object.assign(values, { [key]: checked.value });
        reading.warnings.push(...checked.unknown.map((key) => notice("configUnknownKey", { file: where, key })));
      }
    }
  }
  for (const [key, value] of Object.entries(values)) {
    const unknown = unknownName(where, key, value, { ...reading.values, ...values });
    if (unknown) Reflect.deleteProperty(values, key);
    reading.problem ??= unknown;
  }
  reading.problem ??= takenPoolName(where, values);
  return values;
}

/** The path under which `repositories` has this one, which may be written with `~` or through a link. */
export function sectionOf(repositories: Reading["repositories"], repo: string): string {
  if (Object.hasOwn(repositories, repo)) return repo;
  const leadsThere = (path: string): boolean => isSameFile(path.replace(/^~/, homedir()), repo);
  return Object.keys(repositories).find(leadsThere) ?? repo;
}

export function parseSettings(file: string, text: string, scope: Scope): Reading {
  const { tree, problem } = parseDocument(file, text);
  const given = tree ? getNodeValue(tree) : {};
  const reading: Reading = { values: {}, repositories: {}, problem, warnings: [] };
  reading.values = readSection(file, given, scope, reading);
  const sections = scope === "user" ? (given[REPOSITORIES] ?? {}) : {};
  for (const [path, section] of isObject(sections) ? Object.entries(sections) : [["", null] as const]) {
    if (isObject(section) && /^~?\//.test(path))
      reading.repositories[path] = readSection(file, section, { path }, reading);
    else reading.problem ??= notice("configBadRepositories", { file });
  }
  return reading;
}
