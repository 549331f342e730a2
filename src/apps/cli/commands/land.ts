import { sessionJson } from "../../../client/session-json.ts";
import { outputWords } from "../../../i18n/cli/output.ts";
import { describe } from "../../../i18n/describe.ts";
import { viewWords } from "../../../i18n/view.ts";
import type { MergeStrategy } from "../../../model/settings.ts";
import type { Outcome } from "../../../protocol/landing.ts";
import type { Result } from "../../../view/results.ts";
import { resultOf } from "../../../view/results.ts";
import { consentFor } from "../input.ts";
import type { Handlers, Invocation } from "../invocation.ts";
import { isTerminal, print, printJson, warn } from "../output.ts";
import { report, reportChange } from "../report.ts";

const resultJson = ({ ok, notice, output = null }: Result): object => ({
  ok,
  code: notice.code,
  text: describe(notice),
  output,
});

const outcomeJson = (outcome: Outcome): object => ({ ...sessionJson(outcome.row), outcome: resultJson(outcome) });

/** A failure goes to stderr, with or without `--json`. Returns the exit code. */
function reportResults(run: Invocation, results: (Result & { id: string })[], json: unknown): number {
  if (run.options.json) printJson(json);
  for (const result of results) {
    const line = `${result.id}: ${resultOf(result).text}`;
    if (!result.ok) warn(`codiva: ${line}`);
    else if (!run.options.json) print(line);
  }
  return results.every(({ ok }) => ok) ? 0 : 1;
}

const withId = (outcome: Outcome): Result & { id: string } => ({ ...outcome, id: outcome.row.id });

const reportOutcome = (run: Invocation, outcome: Outcome): number =>
  reportResults(run, [withId(outcome)], outcomeJson(outcome));

export const reportOutcomes = (run: Invocation, outcomes: Outcome[]): number =>
  reportResults(run, outcomes.map(withId), outcomes.map(outcomeJson));

export const commands: Handlers<"land"> = {
  async merge(run) {
    const strategy = run.options.strategy as MergeStrategy | undefined;
    const outcomes = await run.call("landing.merge", { ids: run.args, strategy, message: run.options.message });
    return reportOutcomes(run, outcomes);
  },

  sync: async (run) => reportOutcome(run, await run.call("landing.sync", { id: run.id })),

  async verify(run) {
    if (run.args.length === 1) return reportOutcome(run, await run.call("landing.verify", { id: run.id }));
    const outcomes = await run.call("landing.verifyTogether", { ids: run.args });
    return reportOutcomes(run, outcomes);
  },

  "fix-verify": async (run) => reportChange(run, await run.call("landing.sendFailure", { id: run.id })),

  async base(run) {
    const row = await run.call("landing.setBase", { id: run.id, base: run.args[1] ?? "" });
    reportChange(run, row, `${row.id}: ${viewWords().baseSet(row.base ?? "")}`);
  },

  async pick(run) {
    const { kept, discarded } = await run.call("race.pick", { id: run.id });
    const ids = discarded.map((row) => row.id);
    report(run, { ...sessionJson(kept), discarded: ids }, outputWords().picked(kept.id, ids));
  },

  async pr(run) {
    if (isTerminal(0) && !run.options.yes) {
      const { unpublished, base } = await run.call("pr.preview", { id: run.id });
      if (unpublished > 0) await consentFor("pr", run)(viewWords().askPublishBase(unpublished, base));
    }
    const row = await run.call("pr.open", { id: run.id });
    reportChange(run, row, row.pr?.url);
  },

  "fix-ci": async (run) => reportChange(run, await run.call("pr.fixCi", { id: run.id })),

  "fix-review": async (run) => reportChange(run, await run.call("pr.fixReview", { id: run.id })),

  /** Names the commit that `show` has for the pull request, so that the daemon refuses if another was pushed since. */
  async "merge-pr"(run) {
    const { id, pr } = await run.call("session.get", { id: run.id });
    const strategy = run.options.strategy as MergeStrategy | undefined;
    const row = await run.call("pr.merge", { id, headCommit: pr?.headCommit ?? "", strategy });
    reportChange(run, row, viewWords().mergedPr(pr?.number ?? 0, row.pr?.state === "queued"));
  },

  async recover(run) {
    const say = viewWords();
    const ask = consentFor("recover", run);
    const stuck = await run.call("pr.stuck", {});
    if (stuck.length === 0) return report(run, [], say.nothingStuck);
    await ask(say.askRecover(stuck.length));
    const results = await run.call("pr.recover", {});
    const json = results.map((result) => ({ id: result.id, ...resultJson(result) }));
    const code = reportResults(run, results, json);
    if (!run.options.json) print(say.recovered(results.filter(({ ok }) => ok).length, results.length));
    return code;
  },
};
