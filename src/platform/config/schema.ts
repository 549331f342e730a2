import * as z from "zod/mini";
import { notice, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { BUILT_IN_AGENT_IDS, HERE, placeNames, type Settings } from "../../model/settings.ts";
import { isSettingKey, SETTINGS, type SettingKey } from "./table.ts";

/** What a value may be, as JSON Schema. Error messages, completion and the app's editor are worded from it. */
export type Shape = z.core.JSONSchema.JSONSchema;

export function shapeOf(key: SettingKey): Shape {
  const { $schema: _, ...shape } = z.toJSONSchema(SETTINGS[key].schema, { io: "input" });
  return shape;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const memberOf = (value: unknown, name: string): unknown =>
  isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;

const shapeOfMember = (shape: Shape, name: string): Shape | undefined =>
  (memberOf(shape.properties, name) ?? shape.additionalProperties) as Shape | undefined;

/** The values that a person can pick from, when there is a fixed set. */
export const choicesOf = (shape: Shape): string[] | undefined =>
  shape.type === "boolean" ? ["true", "false"] : shape.enum?.map(String);

/** Resolves a dotted key such as `agents.mine.args`. The last name may itself hold dots, as in `hosts.box.lan`. */
export function locateKey(key: string): { path: [SettingKey, ...string[]]; shape: Shape } {
  const [top = "", ...names] = key.split(".");
  if (!isSettingKey(top)) throw refusal("configNoSuchKey", { key });
  const path: [SettingKey, ...string[]] = [top];
  let shape = shapeOf(top);
  while (names.length > 0) {
    const member = shapeOfMember(shape, names[0] ?? "");
    const takesRest = shape.additionalProperties && member?.type !== "object";
    const name = names.splice(0, takesRest ? names.length : 1).join(".");
    if (!member || !name) throw refusal("configNoSuchKey", { key });
    path.push(name);
    shape = member;
  }
  return { path, shape };
}

export const getSetting = (settings: Partial<Settings>, key: string): unknown =>
  locateKey(key).path.reduce<unknown>(memberOf, settings);

/** Names the key and its bad value, and says what is allowed instead. */
function explain(file: string, key: string, value: unknown, shape: Shape): Notice {
  if (shape.anyOf?.[0]) return explain(file, key, value, shape.anyOf[0]);
  const given = JSON.stringify(value);
  const where = { file, key, value: given.length > 80 ? `${given.slice(0, 80)}…` : given };
  const choices = choicesOf(shape);
  if (choices) return notice("configNotAChoice", { ...where, choices });
  const { type, minimum: min, maximum: max, examples, items } = shape;
  if (min !== undefined && max !== undefined) {
    return notice("configNotInRange", { ...where, min, max, whole: type === "integer" });
  }
  const example = JSON.stringify(examples?.[0] ?? "text");
  const itemChoices = items && choicesOf(items as Shape);
  if (itemChoices) return notice("configNotChoices", { ...where, choices: itemChoices, example });
  return notice("configWrongForm", { ...where, type: String(type), example });
}

/** Follows the path of zod's issue through objects. A list with a bad item is explained as a whole. */
function explainAt(file: string, key: string, value: unknown, shape: Shape, [name, ...rest]: PropertyKey[]): Notice {
  const member = typeof name === "string" && shapeOfMember(shape, name);
  return member
    ? explainAt(file, `${key}.${name}`, memberOf(value, name), member, rest)
    : explain(file, key, value, shape);
}

/** The dotted keys in `given` that the schema left out of `kept`. */
function droppedKeys(key: string, given: unknown, kept: unknown): string[] {
  if (kept === undefined) return [key];
  if (!isObject(given)) return [];
  return Object.keys(given).flatMap((name) => droppedKeys(`${key}.${name}`, given[name], memberOf(kept, name)));
}

/** A good value comes back without the keys that are no settings, which are listed in `unknown`. */
export function checkSetting(
  file: string,
  key: SettingKey,
  value: unknown,
): { value: unknown; unknown: string[] } | { problem: Notice } {
  const { data, error } = SETTINGS[key].schema.safeParse(value);
  if (error) return { problem: explainAt(file, key, value, shapeOf(key), error.issues[0]?.path ?? []) };
  return { value: data, unknown: droppedKeys(key, value, data) };
}

const agentNames = ({ agents }: Partial<Settings>): string[] => [...BUILT_IN_AGENT_IDS, ...Object.keys(agents ?? {})];

/** The settings that name an agent, a host or a pool, with all that each may be. */
const NAMES = new Map<string, (settings: Partial<Settings>) => string[]>([
  ["agent", agentNames],
  ["onRateLimit", (settings) => ["stop", "wait", ...agentNames(settings)]],
  ["on", (settings) => [HERE, ...placeNames(settings)]],
  ["overflow", (settings) => [HERE, ...placeNames(settings)]],
]);

/** The problem with a value that should name something which is built in or defined in `settings`, and does not. */
export function unknownName(file: string, key: string, value: unknown, settings: Partial<Settings>): Notice | null {
  const names = NAMES.get(key)?.(settings);
  if (!names || typeof value !== "string" || names.includes(value)) return null;
  return explain(file, key, value, { enum: [...new Set(names)] });
}

/** The problem with a pool whose name already means another place. */
export function takenPoolName(file: string, { hosts = {}, pools = {} }: Partial<Settings>): Notice | null {
  const name = Object.keys(pools).find((each) => each === HERE || Object.hasOwn(hosts, each));
  return name === undefined ? null : notice("configPoolNameTaken", { file, name });
}
