// The command line as data. Parsing, help, completions and docs/cli.md are all made from it.
// An argument's or a value's NAME says how it is checked and completed.

const OPTION_TABLE = {
  json: { type: "boolean" },
  host: { type: "string", value: "NAME[:PATH]" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "V" },
  "reset-terminal": { type: "boolean" },
  agent: { type: "string", value: "AGENT" },
  agents: { type: "string", value: "A,B,C" },
  model: { type: "string", value: "MODEL" },
  effort: { type: "string", value: "EFFORT" },
  plan: { type: "boolean" },
  mode: { type: "string", value: "MODE" },
  on: { type: "string", value: "PLACE" },
  base: { type: "string", value: "BRANCH" },
  branch: { type: "string", value: "NAME" },
  after: { type: "string", value: "ID", multiple: true },
  stack: { type: "string", value: "ID" },
  until: { type: "string", value: "STAGE" },
  reviewer: { type: "string", value: "AGENT[:MODEL]" },
  since: { type: "string", value: "WHEN" },
  judge: { type: "boolean" },
  accept: { type: "string", value: "COMMENT" },
  edit: { type: "string", value: "COMMENT" },
  title: { type: "string", value: "TITLE" },
  image: { type: "string", value: "FILE", multiple: true },
  issue: { type: "string", value: "N" },
  pr: { type: "string", value: "N" },
  "dry-run": { type: "boolean" },
  save: { type: "string", value: "FILE" },
  each: { type: "string", value: "FILE" },
  wait: { type: "boolean" },
  timeout: { type: "string", value: "SECONDS" },
  all: { type: "boolean", short: "a" },
  refresh: { type: "boolean" },
  follow: { type: "boolean", short: "f" },
  stat: { type: "boolean" },
  "last-turn": { type: "boolean" },
  steer: { type: "boolean" },
  always: { type: "boolean" },
  reason: { type: "string", value: "TEXT" },
  request: { type: "string", value: "R" },
  old: { type: "boolean" },
  delete: { type: "string", value: "COMMENT" },
  send: { type: "boolean" },
  hunk: { type: "string", value: "NUMBER" },
  unset: { type: "boolean" },
  batch: { type: "boolean" },
  strategy: { type: "string", value: "STRATEGY" },
  message: { type: "string", value: "TEXT", short: "m" },
  repo: { type: "boolean" },
  stop: { type: "boolean" },
  "with-changes": { type: "boolean" },
  device: { type: "boolean" },
  port: { type: "string", value: "PORT" },
  web: { type: "boolean" },
  yes: { type: "boolean", short: "y" },
} as const;

export type OptionName = keyof typeof OPTION_TABLE;
export const OPTIONS: Record<OptionName, Option> = OPTION_TABLE;

const GLOBAL_OPTIONS: readonly OptionName[] = ["json", "host", "help"];
const BARE_OPTIONS: readonly OptionName[] = ["version", "reset-terminal"];

interface Option {
  type: "boolean" | "string";
  short?: string;
  value?: string;
  multiple?: boolean;
}

export type Options = {
  -readonly [Name in OptionName]?: (typeof OPTION_TABLE)[Name] extends { multiple: true }
    ? string[]
    : (typeof OPTION_TABLE)[Name]["type"] extends "string"
      ? string
      : true;
};

/** The commands of a group share a heading in the help, and a file in commands/. */
export type Group =
  "start" | "plans" | "look" | "steer" | "handsOn" | "review" | "land" | "tidy" | "setup" | "web" | "daemon" | "other";

export interface Command {
  group: Group;
  /** `[NAME]` may be left out, and `NAME...` takes all the rest. */
  args?: string;
  options?: readonly OptionName[];
}

const TABLE = {
  new: {
    group: "start",
    args: "[PROMPT...]",
    // biome-ignore format: related options share a line
    options: [
      "agent", "model", "mode", "base", "branch", "after", "stack", "title", "image",
      "until", "reviewer",
      "effort", "plan", "on",
      "issue", "pr", "each", "dry-run", "yes", "wait", "timeout",
    ],
  },
  race: { group: "start", args: "PROMPT...", options: ["agents", "mode", "on", "base", "image", "wait", "timeout"] },
  fork: { group: "start", args: "ID [TURN]" },
  wait: { group: "start", args: "ID...", options: ["timeout"] },

  plan: {
    group: "plans",
    args: "GOAL...",
    options: ["agent", "model", "mode", "on", "base", "until", "reviewer", "save", "dry-run", "yes", "wait", "timeout"],
  },
  "plan ls": { group: "plans" },
  "plan show": { group: "plans", args: "ID" },
  "plan wait": { group: "plans", args: "ID", options: ["timeout"] },
  "plan stop": { group: "plans", args: "ID" },
  "plan resume": { group: "plans", args: "ID" },
  "plan merge": { group: "plans", args: "ID" },
  "plan discard": { group: "plans", args: "ID" },

  ls: { group: "look", options: ["all"] },
  show: { group: "look", args: "ID", options: ["refresh"] },
  log: { group: "look", args: "ID", options: ["follow"] },
  diff: { group: "look", args: "ID", options: ["stat", "last-turn"] },
  checkpoints: { group: "look", args: "ID" },
  compare: { group: "look", args: "ID", options: ["judge", "agent"] },
  events: { group: "look", options: ["all"] },
  digest: { group: "look", options: ["since", "all"] },

  send: { group: "steer", args: "ID TEXT...", options: ["steer", "image"] },
  unqueue: { group: "steer", args: "ID [SEQ]" },
  allow: { group: "steer", args: "ID", options: ["always", "request"] },
  deny: { group: "steer", args: "ID", options: ["reason", "request"] },
  answer: { group: "steer", args: "ID TEXT...", options: ["request"] },
  stop: { group: "steer", args: "ID" },
  resume: { group: "steer", args: "[ID]", options: ["all", "yes"] },
  promote: { group: "steer", args: "ID" },
  until: { group: "steer", args: "ID STAGE", options: ["reviewer"] },
  switch: { group: "steer", args: "ID AGENT" },
  mode: { group: "steer", args: "ID MODE" },
  model: { group: "steer", args: "ID [MODEL]" },
  rename: { group: "steer", args: "ID TITLE..." },
  "mark-read": { group: "steer", args: "ID" },

  run: { group: "handsOn", args: "ID", options: ["stop", "follow", "timeout"] },
  takeover: { group: "handsOn", args: "ID", options: ["stop"] },
  import: { group: "handsOn", args: "[CONVERSATION] [TEXT...]", options: ["agent", "with-changes"] },
  open: { group: "handsOn", args: "ID" },
  path: { group: "handsOn", args: "ID" },

  review: { group: "review", args: "ID", options: ["agent"] },
  comment: { group: "review", args: "ID [PATH:LINE] [TEXT...]", options: ["old", "accept", "edit", "delete", "send"] },
  revert: { group: "review", args: "ID PATH", options: ["hunk"] },
  "mark-seen": { group: "review", args: "ID PATH", options: ["unset"] },

  merge: { group: "land", args: "ID...", options: ["strategy", "message"] },
  sync: { group: "land", args: "ID" },
  base: { group: "land", args: "ID BRANCH" },
  verify: { group: "land", args: "ID..." },
  "fix-verify": { group: "land", args: "ID" },
  pick: { group: "land", args: "ID" },
  pr: { group: "land", args: "ID", options: ["yes"] },
  "fix-ci": { group: "land", args: "ID" },
  "fix-review": { group: "land", args: "ID" },
  "merge-pr": { group: "land", args: "ID", options: ["strategy"] },
  recover: { group: "land", options: ["yes"] },

  rewind: { group: "tidy", args: "ID TURN" },
  discard: { group: "tidy", args: "ID" },
  remove: { group: "tidy", args: "ID" },
  clear: { group: "tidy", options: ["yes"] },
  restore: { group: "tidy", args: "ID" },
  undo: { group: "tidy", args: "[ID]", options: ["batch"] },

  init: { group: "setup", options: ["yes"] },
  agents: { group: "setup" },
  login: { group: "setup", args: "AGENT", options: ["device"] },
  trust: { group: "setup" },
  rules: { group: "setup" },
  "rules revoke": { group: "setup", args: "RULE" },
  "config get": { group: "setup", args: "[KEY]" },
  "config set": { group: "setup", args: "KEY VALUE", options: ["repo"] },
  "config unset": { group: "setup", args: "KEY", options: ["repo"] },
  "config path": { group: "setup" },

  web: { group: "web", options: ["port"] },
  "web pair": { group: "web" },
  "web devices": { group: "web" },
  "web revoke": { group: "web", args: "DEVICE" },
  "web off": { group: "web" },

  "daemon status": { group: "daemon" },
  "daemon stop": { group: "daemon" },
  "daemon connect": { group: "daemon" },

  doctor: { group: "other" },
  update: { group: "other", options: ["yes"] },
  demo: { group: "other", options: ["web"] },
  mcp: { group: "other" },
  completion: { group: "other", args: "SHELL" },
  help: { group: "other", args: "[COMMAND...]" },
} as const satisfies Record<string, Command>;

export type CommandName = keyof typeof TABLE;

export const COMMANDS: Record<CommandName, Command> = TABLE;
export const COMMAND_NAMES = Object.keys(COMMANDS) as CommandName[];

export const isCommand = (name: string): name is CommandName => Object.hasOwn(COMMANDS, name);

/** The commands of two words that begin with this one, as `daemon stop` does with `daemon`. */
export const subcommandsOf = (word: string): CommandName[] =>
  COMMAND_NAMES.filter((name) => name.startsWith(`${word} `));

/** The options that a command takes, or `codiva` alone. */
export const optionsOf = (name: CommandName | null): OptionName[] =>
  name ? [...(COMMANDS[name].options ?? []), ...GLOBAL_OPTIONS] : [...GLOBAL_OPTIONS, ...BARE_OPTIONS];

export type CommandIn<Of extends Group> = {
  [Name in CommandName]: (typeof TABLE)[Name]["group"] extends Of ? Name : never;
}[CommandName];
