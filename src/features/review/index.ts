import { reviewMethods } from "../../protocol/review.ts";
import type { Probes } from "../accounts/index.ts";
import { assertAtRest, type Caller, type Core, type Handlers, type Scope, serve } from "../sessions/index.ts";
import type { SideAgents } from "../side-agents/index.ts";
import type { Turns } from "../turns/index.ts";
import { Changes } from "./changes.ts";
import { Comments } from "./comments.ts";
import { Diffs } from "./diffs.ts";
import { Patches } from "./patches.ts";
import { type RevertUses, revert } from "./revert.ts";
import { Reviewer } from "./reviewer.ts";

type Needs = Omit<RevertUses, "diffs" | "patches"> &
  Core<"database" | "operations" | "settings"> & { probes: Probes; turns: Turns; sideAgents: SideAgents };

/** The parameters, with the session's full id and the caller's environment. */
const scoped = <Params extends { id: string }>(params: Params, caller: Caller): Params & Scope => ({
  ...params,
  id: caller.session(params.id).id,
  env: caller.env,
});

export function createReview(needs: Needs): {
  diffs: Diffs;
  changes: Changes;
  reviewer: Reviewer;
  handlers: Handlers[];
} {
  const { sessions, operations } = needs;
  const diffs = new Diffs(needs);
  const patches = new Patches({ ...needs, diffs });
  const changes = new Changes({ ...needs, diffs, patches });
  const comments = new Comments({ ...needs, patches });
  const reviewer = new Reviewer({ ...needs, diffs, patches, comments });

  const handlers = serve(reviewMethods, {
    "review.changes": ({ id, range, ...part }, caller) => changes.of(scoped({ id }, caller), range, part),
    "review.file": async (params, caller) => {
      const { offset, limit } = params;
      const patch = await patches.ofFile(scoped(params, caller));
      return {
        total: patch.total,
        hunks: offset === 0 ? patch.hunks : [],
        runs: patch.runs(offset, limit),
        lines: patch.lines(offset, limit),
      };
    },
    "review.locate": async (params, caller) => ({
      index: (await patches.ofFile(scoped(params, caller))).locate(params.side, params.line),
    }),
    "review.patch": async ({ id, range }, caller) => {
      const span = await changes.span(scoped({ id }, caller), range);
      return span ? patches.whole(span) : { base64: "", omitted: [] };
    },
    "review.search": (params, caller) => patches.search(scoped(params, caller)),
    "review.markSeen": ({ id, path, blob, seen }, caller) =>
      changes.markSeen(caller.session(id).id, path, seen ? blob : null),

    "review.comments": ({ id }, caller) => comments.list(caller.session(id).id),
    "review.comment": async (params, caller) => {
      const draft = scoped(params, caller);
      await comments.save(draft);
      return comments.list(draft.id);
    },
    "review.accept": (params, caller) => {
      const { id, comment } = scoped(params, caller);
      comments.accept(id, comment, params.text);
      return comments.list(id);
    },
    "review.deleteComment": (params, caller) => {
      const { id, comment } = scoped(params, caller);
      comments.delete(id, comment);
      reviewer.drop(id, comment);
      return comments.list(id);
    },
    "review.send": (params, caller) => {
      const { id } = caller.session(params.id);
      return { sent: comments.send(id), row: sessions.row(id) };
    },

    "review.revert": async (params, caller) => {
      const span = scoped(params, caller);
      assertAtRest(sessions.get(span.id));
      await operations.whenIdle(span.id, span.env, (op) => revert({ ...needs, diffs, patches }, op, span, params.hunk));
      return sessions.row(span.id);
    },
  });
  return { diffs, changes, reviewer, handlers: [handlers] };
}
