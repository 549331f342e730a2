import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { AgentEvent } from "../../model/events.ts";
import { isWithin } from "../../platform/files.ts";
import type { Reach } from "../../sandbox/reach.ts";
import type { Program } from "../child.ts";
import type { Exchange, PastConversation } from "../contract.ts";
import type { RpcPeer } from "../rpc.ts";
import { toolEventOf } from "./items.ts";
import type { ThreadItem } from "./protocol.ts";
import { inquire } from "./server.ts";

interface ListedThread {
  id: string;
  name: string | null;
  preview: string;
  cwd: string;
  /** In seconds. */
  updatedAt: number;
}

/** Threads of all projects come in one list, latest first, of which this many are looked at. */
const MOST_THREADS = 2000;

/** Codex files a thread under the day on which it began, and finds it by the id at the end of its name. */
export function conversationFile({ env }: Program, id: string): string {
  const cwd = join(env.CODEX_HOME || join(env.HOME ?? "/", ".codex"), "sessions");
  const ending = `-${basename(id)}.jsonl`;
  const names = existsSync(cwd) ? [...new Bun.Glob("*/*/*/rollout-*").scanSync({ cwd })] : [];
  const now = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  const fresh = join(...now.slice(0, 10).split("-"), `rollout-${now}${ending}`);
  return join(cwd, names.find((name) => name.endsWith(ending)) ?? fresh);
}

async function allPages<Item>(server: RpcPeer, method: string, params: object, most = Infinity): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: { data: Item[]; nextCursor: string | null } = await server.request(method, {
      ...params,
      cursor,
      limit: 100,
    });
    items.push(...page.data);
    cursor = page.nextCursor;
  } while (cursor && items.length < most);
  return items;
}

export const resumeArguments = (threadId: string, { writable }: Reach): string[] => [
  // A thread has one writer, and Codex's background server would go on being that after the user has left.
  ...["resume", "--no-daemon"],
  // The thread remembers codiva's permission profile, which Codex alone does not know and would refuse to open.
  ...["--sandbox", "workspace-write", ...writable.flatMap((folder) => ["--add-dir", folder])],
  threadId,
];

function eventsOf(item: ThreadItem, cwd: string): AgentEvent[] {
  if (item.type === "agentMessage") return [{ type: "message_end" }, { type: "text", delta: item.text }];
  const tool = toolEventOf(item, true, cwd);
  return tool ? [tool] : [];
}

export const readConversation = (program: Program, threadId: string): Promise<Exchange[]> =>
  inquire(program, async (server) => {
    const params = { threadId, sortDirection: "asc", itemsView: "full" };
    const turns = await allPages<{ items: ThreadItem[] }>(server, "thread/turns/list", params);
    const exchanges: Exchange[] = [];
    for (const item of turns.flatMap(({ items }) => items)) {
      if (item.type === "userMessage") {
        const texts = item.content.flatMap((part) => (part.type === "text" ? part.text : []));
        exchanges.push({ prompt: texts.join("\n"), events: [] });
      } else exchanges.at(-1)?.events.push(...eventsOf(item, program.cwd));
    }
    return exchanges;
  });

export const listConversations = (program: Program): Promise<PastConversation[]> =>
  inquire(program, async (server) => {
    const params = { sortKey: "updated_at", modelProviders: [], sourceKinds: ["cli", "vscode", "exec", "appServer"] };
    const threads = await allPages<ListedThread>(server, "thread/list", params, MOST_THREADS);
    return threads
      .filter(({ cwd }) => isWithin(program.cwd, cwd))
      .map(({ id, name, preview, cwd, updatedAt }) => ({
        id,
        title: name || preview,
        cwd,
        updatedAt: updatedAt * 1000,
      }));
  });
