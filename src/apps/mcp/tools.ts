import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { summaryOfChanges } from "../../client/changes.ts";
import { persist } from "../../client/persist.ts";
import type { ReconnectingLink } from "../../client/reconnect.ts";
import { sessionJson } from "../../client/session-json.ts";
import { createTask, withFreshVerify } from "../../client/sessions.ts";
import { textOfEntry, wholeEntries } from "../../client/transcript.ts";
import { MAX_WAIT_SECONDS, waitForSessions } from "../../client/wait.ts";
import { describe } from "../../i18n/describe.ts";
import { noticeOf } from "../../i18n/errors.ts";
import { clip } from "../../model/text.ts";

// There is no tool, and no parameter, that approves, trusts, merges or sets a mode.

/** Under the minute after which MCP clients give up on a call. */
const WAIT_SECONDS = 50;
/** An answer must fit in the caller's context; the rest is a further call away. */
const ANSWER_LENGTH = 60_000;

const id = z.string().min(1).describe("A session's id, or a unique prefix of it or of its branch");
const cwd = z.string().optional().describe("An absolute path in the repository; by default the server's folder");
const natural = z.int().nonnegative();

async function answer(work: () => Promise<object>): Promise<CallToolResult> {
  try {
    const result = await work();
    return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: { ...result } };
  } catch (error) {
    return { content: [{ type: "text", text: describe(noticeOf(error)) }], isError: true };
  }
}

async function readLog(link: ReconnectingLink, id: string, from: number | undefined, limit: number): Promise<object> {
  const [row, page] = await Promise.all([link.call("session.get", { id }), link.call("log.page", { id, from, limit })]);
  const { total } = page;
  const entries: object[] = [];
  let length = 0;
  for (const stored of from === undefined ? page.entries.toReversed() : page.entries) {
    const [entry = stored] = limit === 1 ? await Array.fromAsync(wholeEntries(link, id, [stored])) : [];
    const shown = "body" in entry ? { ...entry, body: clip(entry.body, ANSWER_LENGTH) } : entry;
    const worded = { ...shown, text: textOfEntry(shown) };
    length += JSON.stringify(worded).length;
    if (length > ANSWER_LENGTH && entries.length > 0) break;
    entries.push(worded);
  }
  const last = from === undefined ? total : Math.max(from, 1) + entries.length - 1;
  if (from === undefined) entries.reverse();
  return { session: sessionJson(row), entries, total, next: last < total ? last + 1 : null };
}

async function readDiff(link: ReconnectingLink, id: string, stat: boolean, offset: number): Promise<object> {
  const [changes, whole] = await Promise.all([
    link.call("review.changes", { id }),
    stat ? undefined : link.call("review.patch", { id }),
  ]);
  const summary = summaryOfChanges(changes);
  const text = Buffer.from(whole?.base64 ?? "", "base64").toString();
  const patch = clip(text.slice(offset), ANSWER_LENGTH);
  const end = offset + patch.length;
  const paths = offset === 0 ? summary.paths.slice(0, 300) : [];
  return {
    ...summary,
    paths,
    patch: stat ? null : patch,
    omitted: whole?.omitted ?? [],
    next: end < text.length ? end : null,
  };
}

export function addTools(server: McpServer, link: () => ReconnectingLink): void {
  const reads = { readOnlyHint: true, openWorldHint: false };
  const reading = (work: () => Promise<object>): Promise<CallToolResult> => answer(() => persist(link(), work));
  const works = { readOnlyHint: false, destructiveHint: false };

  server.registerTool(
    "start",
    {
      description: "Starts a coding agent on a task, in a new git worktree and branch. Returns the session at once.",
      annotations: works,
      inputSchema: z.strictObject({
        prompt: z
          .string()
          .describe(
            "The whole task. The agent sees the repository, but none of your conversation. It may begin with an issue's URL",
          ),
        agent: z.string().optional().describe("Such as claude, codex or grok; by default the user's choice"),
        model: z.string().optional(),
        title: z.string().optional(),
        base: z.string().optional().describe("The branch to start from; by default the one checked out"),
        on: z.string().optional().describe("One of the user's hosts or pools, or here; by default the user's choice"),
        stack: id.optional().describe("Start on top of that session's unmerged work, once it is finished and green"),
        after: id.optional().describe("Start only when that session has been merged"),
        until: z
          .enum(["turn", "green"])
          .optional()
          .describe(
            "With green, codiva has the work verified, reviewed and repaired before wait returns. It never lands",
          ),
        cwd,
      }),
    },
    (task) => answer(async () => sessionJson(await createTask(link(), { ...task, staysLocal: true }))),
  );

  server.registerTool(
    "list",
    {
      description: "Lists the repository's sessions.",
      annotations: reads,
      inputSchema: { all: z.boolean().optional().describe("Every repository, and merged and discarded ones too"), cwd },
    },
    (scope) =>
      reading(async () => ({
        sessions: (await withFreshVerify(link(), await link().call("session.list", scope))).map((row) =>
          sessionJson(row),
        ),
      })),
  );

  server.registerTool(
    "wait",
    {
      description:
        "Waits until each of the sessions has ended or needs the user, and returns them. " +
        "If timedOut is true, they are still at work: call it again.",
      annotations: reads,
      inputSchema: {
        ids: z.array(id).min(1),
        timeoutSeconds: z.number().min(0).max(MAX_WAIT_SECONDS).default(WAIT_SECONDS),
      },
    },
    ({ ids, timeoutSeconds }) =>
      answer(async () => {
        const { rows, timedOut } = await waitForSessions(link(), ids, timeoutSeconds);
        return { sessions: rows.map((row) => sessionJson(row)), timedOut };
      }),
  );

  server.registerTool(
    "read",
    {
      description:
        "Returns a session and the end of its log or, with from, the entries from there on. " +
        "An entry whose size exceeds its body is cut short: read it alone, with limit 1, for more.",
      annotations: reads,
      inputSchema: {
        id,
        from: natural.optional().describe("An entry's seq, such as the next of an earlier answer"),
        limit: z.int().min(1).max(500).default(50),
      },
    },
    ({ id, from, limit }) => reading(() => readLog(link(), id, from, limit)),
  );

  server.registerTool(
    "send",
    {
      description: "Sends a follow-up message. During a turn it is queued, unless steer is set.",
      annotations: works,
      inputSchema: z.strictObject({
        id,
        text: z.string(),
        steer: z.boolean().optional().describe("Join the running turn"),
      }),
    },
    (message) => answer(async () => sessionJson(await link().call("session.send", message))),
  );

  server.registerTool(
    "diff",
    {
      description:
        "Returns what a session changed since its base, uncommitted work too, as a unified diff. " +
        "Files that are too large are left out of it, and named in omitted.",
      annotations: reads,
      inputSchema: {
        id,
        stat: z.boolean().default(false).describe("Only the files and their counts"),
        offset: natural.default(0).describe("The next of an earlier answer, to go on with a long diff"),
      },
    },
    ({ id, stat, offset }) => reading(() => readDiff(link(), id, stat, offset)),
  );
}
