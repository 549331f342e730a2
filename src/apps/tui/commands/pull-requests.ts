import { labels } from "../../../i18n/labels.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { viewWords } from "../../../i18n/view.ts";
import type { PullRequest } from "../../../model/pull-request.ts";
import { batchOf } from "../../../view/results.ts";
import type { Call, Handler } from "../context.ts";
import { confirm, warningBody } from "../dialogs/ask.ts";
import { AppError } from "../flashes.ts";
import { browse } from "../terminal/programs.ts";
import { outcomeOf, repositoryOf, sessionOf } from "./call.ts";

function pullRequestOf(call: Call): PullRequest {
  const { pr } = sessionOf(call).row;
  if (!pr) throw new AppError(actionWords().noPr);
  return pr;
}

export const show: Handler = (call) => browse(call.app, pullRequestOf(call).url);

export const open: Handler = async (call) => {
  const { app } = call;
  const { host, row } = sessionOf(call);
  const words = actionWords();
  const preview = host.link.call("pr.preview", { id: row.id });
  const { branch, base, project, unpublished } = await app.flashes.during(words.checking, preview);
  const title = row.pr ? words.pushAgain(branch, row.pr.number) : words.openPr(branch, base, project);
  const body = unpublished > 0 ? warningBody(words.alsoPublishes(unpublished, base)) : undefined;
  if (!(await confirm(app, { title, body, yes: words.push, cautious: unpublished > 0 }))) return;
  const { pr } = await app.flashes.during(words.pushing, host.link.call("pr.open", { id: row.id }));
  return words.pushed(pr?.url ?? branch);
};

export const merge: Handler = async (call) => {
  const { host, row } = sessionOf(call);
  const { number, url, state, headCommit, title } = pullRequestOf(call);
  const words = actionWords();
  if (!row.actions.includes("merge-pr") || !headCommit) throw new AppError(words.notGreen(number, labels().pr[state]));
  const question = words.mergePr(number, new URL(url).host, headCommit.slice(0, 7));
  if (!(await confirm(call.app, { title: question, body: title ?? "", yes: words.merge, cautious: true }))) return;
  const { pr } = await call.app.flashes.during(
    words.merging(1),
    host.link.call("pr.merge", { id: row.id, headCommit }),
  );
  return viewWords().mergedPr(number, pr?.state === "queued");
};

const repair =
  (method: "pr.fixCi" | "pr.fixReview"): Handler =>
  async (call) => {
    const { host, row } = sessionOf(call);
    await call.app.flashes.during(actionWords().checking, host.link.call(method, { id: row.id }));
    return viewWords().sentToAgent;
  };

export const fixCi = repair("pr.fixCi");
export const fixReview = repair("pr.fixReview");

export const recover: Handler = async (call) => {
  const { app } = call;
  const { host, cwd } = repositoryOf(call);
  const words = actionWords();
  const stuck = await app.flashes.during(words.checking, host.link.call("pr.stuck", { cwd }));
  if (stuck.length === 0) return viewWords().nothingStuck;
  const body = stuck
    .map(({ title, pr }) => (pr ? `#${pr.number} ${labels().pr[pr.state]}: ${title}` : title))
    .join("\n");
  if (!(await confirm(app, { title: viewWords().askRecover(stuck.length), body }))) return;
  const results = await app.flashes.during(words.recovering, host.link.call("pr.recover", { cwd }));
  const titled = results.map((result) => ({ ...result, title: host.find(result.id)?.row.title ?? result.id }));
  return outcomeOf(batchOf("recovered", titled));
};
