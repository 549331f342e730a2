import { existsSync } from "node:fs";
import { join } from "node:path";
import type { PlanEntry } from "@agentclientprotocol/sdk";
import { lineReader } from "../../../platform/lines.ts";
import type { Env } from "../../../platform/paths.ts";
import { xdgFolders } from "../../../sandbox/secrets.ts";
import { temporaryOf } from "../../confinement.ts";
import { declaresProgram, filesIn } from "../../own-programs.ts";
import { replaceFolder, versionOf } from "../installation.ts";
import type { Connection, Extension, Profile } from "../profile.ts";
import { ensure } from "../sandbox.ts";
import { commandsOf, offerTitle, planOf } from "../updates.ts";
import { call, fieldsOf, ifAnswered, itemsOf, textOf } from "../wire.ts";
import { askingRules, configFolder, missedRules, opencodeAsking, ourKey, userConfig } from "./opencode-rules.ts";
import { freePort, fromServer, TokenCount } from "./opencode-server.ts";

/** A sub-agent's requests never reach the client, so it would wait for ever. */
const NO_SUB_AGENTS = { [ourKey("task")]: "deny" };

/** opencode logs a fault whether or not it retries. If the turn still runs after this long, it is retrying. */
const RETRY_CERTAIN_MS = 1000;

const COMMANDS_MS = 5000;

const statusIn = (message: string): number | undefined =>
  Number(/(?:^|\s)(401|429|50[0234]|529)(?:\s|$)/.exec(message)?.[1]) || undefined;

/**
 * opencode retries in silence, apart from its log. That has one `process` line for each step of a turn, one `stream` line for
 * each attempt at it, and a `stream error` for a refusal, though none for a reply that was cut off.
 */
function retryReader(connection: Connection): (text: string) => void {
  const { turns } = connection;
  let attempts = 0;
  let reportFault: (() => void) | undefined;
  let timer: Timer | undefined;
  return (text) => {
    const turn = turns.current;
    if (!turn || !text.includes(` session.id=${connection.sessionId} `) || text.includes(" small=true ")) return;
    const expectRetry = (message: string): void => {
      reportFault = () => {
        reportFault = undefined;
        if (turn === turns.current) turns.retry({ status: statusIn(message), message }, attempts);
      };
    };
    const kind = / message=("stream error"|\w+) /.exec(text)?.[1];
    if (kind !== "process" && kind !== "stream" && kind !== '"stream error"') return;
    clearTimeout(timer);
    if (kind === "process") {
      attempts = 0;
      reportFault = undefined;
    } else if (kind === "stream") {
      reportFault?.();
      attempts++;
      expectRetry("stream ended early");
    } else {
      expectRetry(/\berror(?:\.error)?="(?:\w+Error: )?((?:[^"\\]|\\.)*)"/.exec(text)?.[1] ?? "stream error");
      timer = setTimeout(() => reportFault?.(), RETRY_CERTAIN_MS).unref();
    }
  };
}

async function withMissedRules(connection: Connection): Promise<Env | undefined> {
  if (connection.launch.ownRules) return undefined;
  const config = JSON.parse(connection.launch.env?.OPENCODE_CONFIG_CONTENT ?? "{}");
  const missed = missedRules(config, await fromServer(connection, "/agent"));
  if (missed.length === 0) return undefined;
  for (const [name, rules] of missed) {
    const section = fieldsOf(config.agent[name]);
    const others = Object.entries(fieldsOf(section.permission)).filter(([key]) => !(key in rules));
    config.agent[name] = { ...section, permission: { ...Object.fromEntries(others), ...rules, ...NO_SUB_AGENTS } };
  }
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
}

function extend(connection: Connection): Extension {
  const { host, turns, options } = connection;
  const readLog = lineReader(retryReader(connection));
  const tokens = new TokenCount(connection);
  const listed = Promise.withResolvers<void>();
  let commands: string[] = [];
  return {
    relaunchWith: () => withMissedRules(connection),
    async prepare() {
      await Promise.all([tokens.start(), ifAnswered(listed.promise, COMMANDS_MS)]);
    },
    reportTokens: () => tokens.report(),
    onStderr: (text) => readLog(Buffer.from(text)),

    // opencode takes any text that starts with a slash for a command, and silently drops an unknown one.
    rewriteMessage(text) {
      const name = /^\s*\/(\S*)/.exec(text)?.[1];
      return name === undefined || commands.includes(name) ? text : `Message:\n${text}`;
    },

    onUpdate({ update }) {
      if (update.sessionUpdate === "available_commands_update") {
        commands = ["compact", ...commandsOf(update.availableCommands).map(({ name }) => name)];
        listed.resolve();
      }
      if (update.sessionUpdate !== "tool_call_update" || !turns.current) return false;
      const { todos } = fieldsOf(fieldsOf(update.rawOutput).metadata);
      if (!Array.isArray(todos)) return false;
      host.emit({ type: "plan", items: planOf(todos as PlanEntry[]) });
      // The call's output repeats the plan as JSON, so it is not logged.
      update.content = [];
      return false;
    },

    // opencode makes a title, but gives it only in the list of conversations.
    async afterTurn() {
      if (options.titleFor === null) return undefined;
      const { sessions } = await call(connection.peer, "session/list", { cwd: options.cwd });
      const title = textOf(itemsOf(sessions).find(({ sessionId }) => sessionId === connection.sessionId)?.title);
      if (!title.startsWith("New session - ")) offerTitle(connection, title);
      return undefined;
    },
  };
}

export const opencodeProfile: Profile = {
  command: "opencode",
  args: ["acp"],
  resumeOption: "--session",
  instructionFiles: { names: ["AGENTS.md", "CLAUDE.md"], firstOnly: true },
  takesInstructions: "launch",
  // A fork into another folder never gets the answers to its permission requests.
  corrections: { fork: false },
  promptJoinsTurn: true,
  statusIn,
  usesShell: true,
  askingRule: opencodeAsking,

  ownFolders(options) {
    const { env } = options;
    const writable = xdgFolders("opencode", env);
    for (const folder of [...writable, configFolder(options)]) ensure(`${folder}/`);
    // opencode stops if it cannot make this file in a folder of settings.
    for (const folder of [
      configFolder(options),
      join(env.HOME ?? "/", ".opencode"),
      env.OPENCODE_CONFIG_DIR ?? "",
    ].filter(existsSync))
      ensure(join(folder, ".gitignore"), "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore");
    return { writable };
  },

  filesWithPrograms: (options) =>
    [configFolder(options), join(options.env.HOME ?? "/", ".opencode"), options.env.OPENCODE_CONFIG_DIR ?? ""]
      .flatMap((folder) => filesIn(folder, ["{config,opencode}.json*", "{plugin,plugins,tool,tools}/*.{js,ts}"]))
      .filter(declaresProgram),

  // Its cache has the programs that it has downloaded.
  readable: ({ env }) => xdgFolders("opencode", env).slice(-1),

  // opencode has models that need no account, so it is never signed out.
  probe: async (program, place) => ({
    state: "ready",
    version: await versionOf(program, "opencode-ai", place),
    plan: null,
  }),

  launch(options, sandboxed) {
    const { scratch, instructions, env, mode } = options;
    const folder = join(scratch, "opencode");
    replaceFolder(folder, { "instructions.md": instructions });
    const own = fieldsOf(Bun.JSONC.parse(env.OPENCODE_CONFIG_CONTENT || "{}"));
    const ownRules = mode === "full" && !options.readOnly;
    const user = userConfig(options);
    const asking = (section: unknown, userSection: unknown = {}): object => ({
      ...fieldsOf(section),
      permission: {
        ...fieldsOf(fieldsOf(section).permission),
        ...(ownRules ? {} : askingRules(user, fieldsOf(userSection))),
        ...(sandboxed && { [ourKey("external_directory")]: { [`${temporaryOf(scratch)}/*`]: "allow" } }),
        ...NO_SUB_AGENTS,
      },
    });
    // An agent's own rules come after the general ones.
    const agents = Object.entries({ build: {}, ...fieldsOf(user.agent) });
    const config = {
      ...asking(own),
      // The user's own choice of shell would have the network.
      ...(sandboxed && !options.reach.network && { shell: env.SHELL }),
      agent: Object.fromEntries(agents.map(([name, section]) => [name, asking(fieldsOf(own.agent)[name], section)])),
      instructions: [own.instructions ?? [], join(folder, "instructions.md")].flat(),
    };
    const port = freePort();
    return {
      ownRules,
      port,
      args: ["--print-logs", "--log-level", "INFO", "--hostname", "127.0.0.1", "--port", String(port)],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        // opencode also serves HTTP on loopback, where any process could answer its requests.
        OPENCODE_SERVER_PASSWORD: env.OPENCODE_SERVER_PASSWORD ?? crypto.randomUUID(),
      },
    };
  },

  extend,
};
