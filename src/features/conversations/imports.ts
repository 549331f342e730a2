import { rmSync } from "node:fs";
import { relative } from "node:path";
import { adapterOf, agentsOf, findAgent } from "../../agents/registry.ts";
import { hasCode, notice, refusal } from "../../i18n/errors.ts";
import { HERE } from "../../model/settings.ts";
import { titleOf } from "../../model/text.ts";
import { copyItems, survey } from "../../platform/copy/copy.ts";
import { logFault } from "../../platform/faults.ts";
import { isWithin, statOf } from "../../platform/files.ts";
import type { Location } from "../../platform/git/location.ts";
import { fromRaw, inside, parentsOf, type RawPath, readRawList } from "../../platform/git/raw-path.ts";
import { resolveCommit } from "../../platform/git/refs.ts";
import { type GitPlace, gitBytes } from "../../platform/git/runner.ts";
import type { Env } from "../../platform/paths.ts";
import type { ParamsOf } from "../../protocol/contract.ts";
import type { Importable } from "../../protocol/hands-on.ts";
import type { Caller, Core, Operation } from "../sessions/index.ts";
import type { Turns } from "../turns/index.ts";
import { assertSendable } from "../turns/messages.ts";
import type { Tasks } from "../turns/tasks.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import { type ExchangeUses, logExchanges } from "./exchanges.ts";

export interface ImportUses extends ExchangeUses, Core<"settings" | "operations" | "environments"> {
  tasks: Tasks;
  turns: Turns;
  workspaces: Workspaces;
  checkpoints: Checkpoints;
}

/** The paths at which a checkout's files differ from its HEAD, without ignored files and other repositories. */
export async function uncommittedPaths(place: GitPlace): Promise<RawPath[]> {
  const options = { env: { GIT_OPTIONAL_LOCKS: "0" } };
  const lists = await Promise.all([
    gitBytes(place, ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all", "HEAD", "--"], options),
    gitBytes(place, ["ls-files", "-z", "--others", "--exclude-standard"], options),
  ]);
  return [...new Set(lists.flatMap(readRawList))].filter((path) => !path.endsWith("/"));
}

/** Makes sessions of conversations from the vendors' own programs. Each goes on in a copy, so the original stays as it is. */
export class Imports {
  constructor(private readonly uses: ImportUses) {}

  /** An agent whose conversations cannot be listed is passed over, unless it is the one that was asked for. */
  async list(location: Location, env: Env, only?: string): Promise<Importable[]> {
    const settings = this.uses.settings.current();
    const agents = only === undefined ? agentsOf(settings) : [findAgent(settings, only)];
    const lists = agents.map(async ({ id: agent }) => {
      const { conversations } = await adapterOf(settings, agent);
      if (!conversations?.list && only) throw refusal("importUnsupported", { agent });
      const found = await conversations?.list?.({ cwd: location.checkout, env }).catch((error) => {
        if (only) throw error;
        if (!hasCode(error, "programMissing")) logFault(error);
      });
      return (found || []).map((one) => ({ agent, ...one, title: titleOf(one.title) }));
    });
    // Worktrees may lie inside the checkout, and two profiles of an agent may share their conversations.
    const worktrees = this.uses.workspaces.root(location, env);
    const all = (await Promise.all(lists)).flat().filter(({ cwd }) => !isWithin(worktrees, cwd));
    const unique = [...Map.groupBy(all, ({ id }) => id).values()].flatMap(([first]) => first ?? []);
    return unique.sort((a, b) => b.updatedAt - a.updatedAt);
  }

  async adopt(caller: Caller, params: ParamsOf<"conversation.import">): Promise<{ id: string; copied: number }> {
    const { settings, sessions, logs, environments, operations, tasks, turns } = this.uses;
    const { withChanges, prompt } = params;
    const { env } = caller;
    if (prompt !== undefined) assertSendable({ text: prompt });
    const location = await caller.locate(params.cwd);
    const { agent, id: original, title, cwd } = await this.#find(location, env, params.conversation, params.agent);
    const { conversations } = await adapterOf(settings.current(), agent);
    const exchanges = (await conversations?.read({ cwd, env }, original)) ?? [];

    const draft = await tasks.draft(
      caller,
      { prompt: title, cwd: location.checkout, agent, staysLocal: true, on: HERE },
      {
        conversations: { [agent]: { id: original, seenThrough: 0, fork: { anchor: null, cwd } } },
        subdirectory: relative(location.checkout, cwd),
        // The changes are changes to the checkout's HEAD, wherever the base's upstream is.
        ...(withChanges && { startCommit: await resolveCommit({ cwd: location.checkout, env }, "HEAD") }),
        status: "awaiting_input",
        // Like a fork it waits for its first message, but it has asked nothing.
        asks: true,
        offers: true,
        unread: true,
        titleSource: "agent",
      },
    );
    const { id } = draft;
    environments.adopt(draft, env);
    const files = withChanges ? "with a copy of the uncommitted changes" : "without the uncommitted changes";
    const text = `This conversation now goes on in a new worktree, ${files} of ${location.checkout}. Work in the new one only.`;
    sessions.commit(draft, () => ({ type: "brief", text }));
    logExchanges(this.uses, id, exchanges);
    logs.notice(id, notice("imported", { agent, conversation: original }));

    let copied = 0;
    try {
      await tasks.prepareFork(id, env);
    } finally {
      // Where only `setup` failed, the session is resumed later, and must have the files by then.
      if (withChanges && sessions.get(id).worktree)
        copied = await operations.run(id, env, (op) => this.#copyChanges(op));
    }
    if (prompt !== undefined) turns.submit(id, { text: prompt });
    return { id, copied };
  }

  async #find(location: Location, env: Env, reference: string, agent?: string): Promise<Importable> {
    const matches = (await this.list(location, env, agent)).filter(({ id }) => id.startsWith(reference));
    const [only, second] = matches;
    if (!only) throw refusal("noSuchConversation", { reference });
    if (second) throw refusal("ambiguousConversation", { reference, ids: matches.slice(0, 5).map(({ id }) => id) });
    return only;
  }

  async #copyChanges(op: Operation): Promise<number> {
    const { workspaces, checkpoints, logs } = this.uses;
    const { checkout, cwd } = workspaces.worktree(op);
    const paths = await uncommittedPaths({ cwd: checkout, env: op.env });
    // Behind a link, a path of the worktree could name a file outside it.
    const isReal = (path: RawPath): boolean =>
      parentsOf(path).every((parent) => statOf(inside(cwd, parent))?.isDirectory());
    for (const path of paths.filter(isReal)) rmSync(inside(cwd, path), { recursive: true, force: true });
    const present = paths.filter((path) => statOf(inside(checkout, path))?.isDirectory() === false);
    await copyItems(checkout, cwd, await survey(checkout, present), { overwrite: true });
    await checkpoints.now(op);
    // Making the workspace has just said that the session lacks these changes.
    const outdated = logs
      .page(op.id, Math.max(1, logs.total(op.id) - 50), 51)
      .findLast((entry) => entry.kind === "notice" && entry.notice.code === "checkoutHasChanges");
    const [copied, body] = [notice("changesCopied", { files: paths.length }), paths.map(fromRaw).join("\n")];
    if (outdated) logs.rewriteNotice(op.id, outdated.seq, copied, { body });
    else logs.notice(op.id, copied, { body });
    return paths.length;
  }
}
