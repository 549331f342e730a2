import type { PlanFile } from "../../../client/plan-file.ts";
import { createTask } from "../../../client/sessions.ts";
import { waitForSessions } from "../../../client/wait.ts";
import { outputWords } from "../../../i18n/cli/output.ts";
import { describe } from "../../../i18n/describe.ts";
import { refusal } from "../../../i18n/errors.ts";
import { planWords } from "../../../i18n/plans.ts";
import type { Row } from "../../../model/row.ts";
import { firstLine } from "../../../model/text.ts";
import type { PlanView } from "../../../protocol/plans.ts";
import { treeOf } from "../../../view/plan.ts";
import { consentFor, readMessage, readText } from "../input.ts";
import type { Handlers, Invocation } from "../invocation.ts";
import { isTerminal, warn } from "../output.ts";
import { UsageError } from "../parse.ts";
import { report, reportSession, reportSessions } from "../report.ts";
import type { OptionName } from "../table.ts";
import { secondsOf, type TaskOptions, TIMED_OUT, taskOptionsOf } from "../task-options.ts";

const MAX_TASKS = 2000;
/** A terminal asks before it starts more than this many. */
const FEW = 5;

function refuseTogether({ options }: Invocation, name: OptionName, others: OptionName[]): void {
  const other = options[name] && others.find((each) => options[each] !== undefined);
  if (other) throw new UsageError((say) => say.notTogether(`--${name}`, `--${other}`));
}

async function waitFor(run: Invocation, ids: string[]): Promise<{ rows: Row[]; code: number }> {
  const seconds = secondsOf(run);
  const { rows, timedOut } = await waitForSessions(run.reconnecting(), ids, seconds);
  if (timedOut) warn(`codiva: ${outputWords().timedOut(seconds ?? 0, ids)}`);
  return { rows, code: timedOut ? TIMED_OUT : 0 };
}

/** With `--wait`, waits before it prints the new sessions. They are printed even if the wait fails. */
async function reportStarted(run: Invocation, started: Row[], show: (rows: Row[]) => void): Promise<number> {
  let rows = started;
  try {
    if (!run.options.wait) return 0;
    const ids = started.map((row) => row.id);
    const waited = await waitFor(run, ids);
    if (waited.rows.length > 0) rows = waited.rows;
    return waited.code;
  } finally {
    show(rows);
  }
}

async function readTasks(path: string): Promise<PlanFile> {
  const { readPlan } = await import("../../../client/plan-file.ts");
  const file = readPlan(await readText(path), path);
  const found = file.tasks.length;
  if (found > MAX_TASKS) throw refusal("taskListTooLong", { path, found, limit: MAX_TASKS });
  const say = outputWords();
  const { done, skipped } = file.list;
  if (done > 0) warn(say.skippedDone(done));
  if (skipped[0]) warn(say.skippedProse(skipped.length, firstLine(skipped[0], 60)));
  return file;
}

async function startEach(run: Invocation, path: string, options: TaskOptions): Promise<number> {
  if (run.args.length > 0) throw new UsageError((say) => say.notTogether("--each", "PROMPT"));
  const { title, tasks, isPlan } = await readTasks(path);
  if (run.options["dry-run"]) {
    report(run, tasks, treeOf(tasks).join("\n"));
    return 0;
  }
  if (tasks.length > FEW && isTerminal(0) && path !== "-" && !run.options.yes) {
    warn(treeOf(tasks).join("\n"));
    await consentFor("new", run)(planWords().askStart(tasks.length));
  }
  if (isPlan) {
    const { reportPlan, waitForPlan } = await import("./plans.ts");
    const show = (plan: PlanView): void => (run.options.json ? reportSessions(run, plan.rows) : reportPlan(run, plan));
    const plan = await run.call("plan.start", { ...options, title, tasks });
    if (run.options.wait) return waitForPlan(run, plan.id, show);
    show(plan);
    return 0;
  }
  const started: Row[] = [];
  try {
    // In turn, so that they queue in the file's order and a refusal stops the rest.
    for (const { prompt, agent: choice } of tasks) {
      const [agent, ...model] = choice?.split(":") ?? [];
      started.push(
        await createTask(run, { ...options, ...(agent && { agent, model: model.join(":") || undefined }), prompt }),
      );
    }
  } catch (error) {
    if (started.length > 0) {
      reportSessions(run, started);
      warn(outputWords().startedOnly(started.length, tasks.length, firstLine(tasks[started.length]?.prompt ?? "", 60)));
    }
    throw error;
  }
  return reportStarted(run, started, (rows) => reportSessions(run, rows));
}

async function startOne(run: Invocation, options: TaskOptions): Promise<Row> {
  const { issue, pr } = run.options;
  const reference = issue ?? pr;
  if (!reference && run.args.length === 0) throw new UsageError((say) => say.missing("PROMPT"));
  const prompt = await readMessage(run.args);
  if (!reference) return createTask(run, { ...options, prompt });
  return run.call("pr.start", { ...options, kind: issue ? "issue" : "pr", reference, prompt: prompt || undefined });
}

export const commands: Handlers<"start"> = {
  async new(run) {
    refuseTogether(run, "each", ["issue", "pr", "branch", "title"]);
    refuseTogether(run, "issue", ["pr"]);
    if (run.options["dry-run"] && !run.options.each)
      throw new UsageError((say) => say.needsOption("--dry-run", "--each"));
    const options = await taskOptionsOf(run);
    if (run.options.each) return startEach(run, run.options.each, options);
    const row = await startOne(run, options);
    const settings = await run.call("settings.get", {}).catch(() => null);
    for (const warning of settings?.warnings ?? []) warn(`codiva: ${describe(warning)}`);
    return reportStarted(run, [row], ([last = row]) => reportSession(run, last));
  },

  async race(run) {
    const agents = run.options.agents
      ?.split(",")
      .map((agent) => agent.trim())
      .filter(Boolean);
    if (!agents) throw new UsageError((say) => say.missing("--agents"));
    const { mode, base, images, on } = await taskOptionsOf(run);
    const prompt = await readMessage(run.args);
    const started = await run.call("race.start", { prompt, agents, mode, base, images, on });
    return reportStarted(run, started, (rows) => reportSessions(run, rows));
  },

  async fork(run) {
    const [, turn] = run.args;
    reportSession(run, await run.call("session.fork", { id: run.id, turn: turn ? Number(turn) : undefined }));
  },

  async wait(run) {
    const { rows, code } = await waitFor(run, run.args);
    if (rows.length > 0) reportSessions(run, rows);
    return code;
  },
};
