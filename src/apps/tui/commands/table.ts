import { commandWords } from "../../../i18n/tui/commands.ts";

export interface Command {
  /** In brackets if it may be left out. */
  argument?: string;
  only?: "list";
  /** It does not wait for a selected task that is still being accepted. */
  immediate?: true;
}

/** i18n/tui/commands.ts lists every command with its help, in the palette's order. Their code is in handlers.ts. */
export type CommandName = keyof ReturnType<typeof commandWords>;

const DETAILS: Partial<Record<CommandName, Command>> = {
  help: { immediate: true },
  merge: { argument: "[strategy]" },
  until: { argument: "[stage] [reviewer]" },
  review: { argument: "[agent]" },
  base: { argument: "[branch]" },
  agent: { argument: "[agent]" },
  model: { argument: "[model]" },
  login: { argument: "[agent]" },
  mode: { argument: "[mode]", immediate: true },
  resume: { argument: "[all]" },
  steer: { argument: "text" },
  run: { argument: "[stop|output]" },
  rename: { argument: "[title]" },
  clear: { only: "list" },
  rewind: { argument: "[turn]" },
  restore: { argument: "[id]" },
  race: { argument: "[a,b] task" },
  "plan-first": { argument: "task", only: "list" },
  "with-effort": { argument: "effort task", only: "list" },
  on: { argument: "[place] [task]", only: "list" },
  fork: { argument: "[turn]" },
  after: { argument: "task" },
  stack: { argument: "task" },
  plan: { argument: "goal|stop|resume|merge|discard" },
  undo: { argument: "[batch]" },
  "verify-all": { only: "list" },
  filter: { argument: "[words]", immediate: true, only: "list" },
  all: { only: "list" },
  repo: { argument: "[path]", only: "list" },
  config: { argument: "[key] [value]" },
  web: { argument: "[devices|off]" },
  exit: { immediate: true },
};

export const COMMANDS = Object.fromEntries(
  Object.keys(commandWords()).map((name) => [name, DETAILS[name as CommandName] ?? {}]),
) as Record<CommandName, Command>;

export const isCommand = (name: string): name is CommandName => Object.hasOwn(COMMANDS, name);

export const commandsFor = (place: "list" | "session"): [CommandName, Command][] =>
  (Object.entries(COMMANDS) as [CommandName, Command][]).filter(([, { only }]) => !only || only === place);

/** One letter added, dropped, changed or swapped with its neighbour, or the wrong case. */
function isOneTypoFrom(typed: string, name: string): boolean {
  let same = 0;
  while (same < typed.length && typed[same] === name[same]) same++;
  const [a, b] = [typed.slice(same), name.slice(same)];
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || a === `${b[1]}${b[0]}${b.slice(2)}`;
}

export const nearestCommand = (typed: string): string | undefined =>
  Object.keys(COMMANDS).find((name) => isOneTypoFrom(typed.toLowerCase(), name));
