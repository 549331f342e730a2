// Codex starts MCP servers and `notify` outside its sandbox, and in the worktree, so each is given codiva's.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../platform/files.ts";
import { run } from "../../platform/process.ts";
import type { Reach } from "../../sandbox/reach.ts";
import { codexHome } from "../../sandbox/secrets.ts";
import type { Program } from "../child.ts";
import type { Confinement } from "../confinement.ts";
import type { JsonValue } from "./protocol.ts";
import type { Layer } from "./sandbox.ts";

const LIST_TIMEOUT_MS = 30_000;

interface ListedServer {
  name: string;
  enabled: boolean;
  transport: { type: string; command: string; args: string[] };
  startup_timeout_sec: number | null;
  tool_timeout_sec: number | null;
}

const hasPlugins = ({ env }: Program): boolean => namesIn(join(codexHome(env), "plugins/cache")).length > 0;

/**
 * A script that starts such a program, or a hook. Those may read the session's own transcripts and whatever in Codex's
 * folder their `commands` name, and a plugin keeps data of its own.
 */
export class Launcher {
  readonly path: string;
  readonly #reach: Reach;
  readonly #transcripts: string[] = [];

  constructor(
    private readonly program: Program,
    private readonly confinement: Confinement,
    commands: unknown,
  ) {
    const home = codexHome(program.env);
    const data = join(home, "plugins/data");
    if (hasPlugins(program)) mkdirSync(data, { recursive: true });
    const words = JSON.stringify(commands).split(/[^\w.@+-]+/);
    const named = namesIn(`${home}/.`).filter((name) =>
      words.some((word, at) => word === name && /codex/i.test(words[at - 1] ?? "")),
    );
    this.#reach = confinement.with({ writable: [data], protected: named.map((name) => join(home, name)) });
    this.path = confinement.launcher(program.env, this.#reach);
  }

  /** Lets hooks read a thread's transcript, which Codex writes only when its first turn begins. */
  show(transcript: string | null | undefined): void {
    if (!transcript || this.#transcripts.includes(transcript)) return;
    this.#transcripts.push(transcript);
    this.confinement.launcher(this.program.env, { ...this.#reach, awaited: this.#transcripts });
  }
}

/** Only this command tells how a plugin's servers are started. One that is configured under the same name replaces it. */
async function pluginServers(program: Program, layers: Layer[]): Promise<[string, Record<string, JsonValue>][]> {
  if (!hasPlugins(program)) return [];
  const listing = await run([...program.argv, "mcp", "list", "--json"], {
    ...program,
    cwd: "/",
    timeoutMs: LIST_TIMEOUT_MS,
  });
  if (listing.code !== 0) throw new Error(listing.stderr);
  const choices = layers.flatMap(({ plugins }) => Object.values(plugins ?? {}));
  return (JSON.parse(listing.stdout.toString()) as ListedServer[])
    .filter(
      ({ name, enabled, transport }) =>
        enabled && transport.type === "stdio" && !layers.some((layer) => layer.mcp_servers?.[name]?.command),
    )
    .map(({ name, transport: { type: _, ...transport }, startup_timeout_sec, tool_timeout_sec }) => {
      const chosen = choices.map((plugin) => plugin?.mcp_servers?.[name]);
      const server = Object.assign({ ...transport, startup_timeout_sec, tool_timeout_sec }, ...chosen);
      return [name, Object.fromEntries(Object.entries<JsonValue>(server).filter(([, value]) => value !== null))];
    });
}

/** The settings that start each of them through `launcher`. None if there is no such program. */
export async function confinedPrograms(
  program: Program,
  layers: Layer[],
  launcher: string,
): Promise<Record<string, JsonValue>> {
  const config: Record<string, JsonValue> = {};
  for (const name of new Set(layers.flatMap((layer) => Object.keys(layer.mcp_servers ?? {})))) {
    const { command, args, enabled } = Object.assign({}, ...layers.map((layer) => layer.mcp_servers?.[name]));
    if (!command || enabled === false) continue;
    config[`mcp_servers.${name}.command`] = launcher;
    config[`mcp_servers.${name}.args`] = [command, ...(args ?? [])];
  }
  for (const [name, server] of await pluginServers(program, layers))
    config[`mcp_servers.${name}`] = {
      ...server,
      command: launcher,
      args: [server.command ?? "", server.args ?? []].flat(),
    };
  const notify = layers[0]?.notify;
  return notify?.length ? { ...config, notify: [launcher, ...notify] } : config;
}
