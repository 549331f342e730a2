import { expect, test } from "bun:test";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { answerLines } from "../../src/model/request.ts";
import { rowOf } from "../../src/model/row.ts";
import { createSession } from "../../src/model/session.ts";
import { permissionOf, requestTextOf } from "../../src/view/request.ts";
import { batchOf, omittedOf, resultOf, subjectOf } from "../../src/view/results.ts";
import { adviceOf, forecastsOf, modelOf, statusOf, summaryOf, waitsOf } from "../../src/view/row.ts";

const VIEW = join(import.meta.dir, "../../src/view");
const diff = { files: 1, added: 1, removed: 0 };
const row = (fields = {}) =>
  rowOf(createSession({ id: "k3f9", agent: "codex", status: "completed", base: "main", diff, ...fields }, 0));

test("the view runs where there is nothing but the language, as in a browser", async () => {
  const entrypoints = [...new Bun.Glob("*.ts").scanSync({ cwd: VIEW, absolute: true })];
  const { outputs } = await Bun.build({ entrypoints, target: "browser", format: "cjs", minify: { whitespace: true } });
  const view = {};
  for (const output of outputs) {
    const [code, module] = [await output.text(), { exports: {} }];
    expect(code).not.toMatch(/\b(Bun|Buffer|process)\.\w|\brequire\(/);
    runInNewContext(code, { module });
    Object.assign(view, module.exports);
  }
  expect(view.statusOf(row())).toEqual({ sign: "✓", text: "Completed", tone: "good" });
});

test("nothing that an agent or a file name holds comes out as a control character", () => {
  const text = "a\x1b[2Jb\x07\r\x9bc\u202e";
  const notice = { code: "unexpected", params: { message: text } };
  const request = { id: "r1", kind: "permission", action: "other", tool: text, text, diff: text, reason: text };
  const question = { id: "r1", kind: "question", questions: [{ text, options: [{ label: text, description: text }] }] };
  const conflicts = [null, "b7q2"].map((sessionId) => ({ sessionId, files: [text] }));
  const common = { title: text, agent: text, model: text, base: text, conflicts, outbox: [{ preview: text }] };
  const rows = [
    { activity: text },
    { status: "needs_login", problems: { turn: notice }, notes: { turn: notice } },
    { requests: [request] },
    { requests: [question] },
  ].map((fields) => row({ ...common, ...fields }));
  const said = [
    ...rows.flatMap((each) => [
      ...[summaryOf(each).text, modelOf(each), subjectOf([each]), adviceOf(each, String)],
      ...[...forecastsOf(each, () => text), ...waitsOf(each)],
      ...(each.pending ? [requestTextOf(each.pending), ...permissionOf(each.pending).map((part) => part.text)] : []),
    ]),
    resultOf({ ok: false, notice, output: text }).text,
    batchOf("merged", [{ ok: false, notice, title: text }]).text,
    omittedOf([text]),
  ];
  expect(said.filter((words) => /[\p{Cc}\u202e]/u.test(words.replaceAll("\n", "")))).toEqual([]);
});

test("a carriage return cannot hide the rest of a command in a row", () => {
  const requests = [{ id: "r1", kind: "permission", text: "ls\rrm -rf ." }];
  expect(summaryOf(row({ requests })).text).toBe("ls␍rm -rf .");
});

test("completed work that cannot land has no green tick", () => {
  expect(statusOf(row({ verify: "failed" }))).toEqual({ sign: "!", text: "Blocked", tone: "warning" });
});

test("advice names the front end's own way to take the next step", () => {
  const conflicts = [{ sessionId: null, files: ["a"] }];
  expect(adviceOf(row({ conflicts }), (action) => `[${action}]`)).toStartWith("[sync] brings the base in");
});

test("a conflict that stopped a landing is not also forecast", () => {
  const conflicts = [null, "m2x7"].map((sessionId) => ({ sessionId, files: ["a"] }));
  expect(forecastsOf(row({ conflicts }))).toHaveLength(2);
  const problems = { landing: { code: "landingConflict", params: { base: "main", files: ["a"], more: 0 } } };
  expect(forecastsOf(row({ conflicts, status: "conflict", problems }))).toEqual(["would conflict with “m2x7”: a"]);
});

test("the answer to a secret question stays out of the log", () => {
  const questions = [{ text: "Which host?" }, { text: "Token?", secret: true }];
  expect(answerLines(questions, [["box"], ["hunter2"]])).toEqual(["Which host? → box", "Token? → ••••"]);
});
