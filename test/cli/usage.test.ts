import { expect, test } from "bun:test";
import { describeOption, spellCommand, spellOption } from "../../src/apps/cli/help.ts";
import { columns } from "../../src/apps/cli/layout.ts";
import { textLog } from "../../src/apps/cli/log-printer.ts";
import { jsonLine } from "../../src/apps/cli/output.ts";
import { check, parse, UsageError } from "../../src/apps/cli/parse.ts";
import { COMMAND_NAMES, COMMANDS, OPTIONS, type OptionName } from "../../src/apps/cli/table.ts";
import { sessionJson } from "../../src/client/session-json.ts";
import { helpWords } from "../../src/i18n/cli/help.ts";
import { usageWords } from "../../src/i18n/cli/usage.ts";
import { rowOf } from "../../src/model/row.ts";
import { createSession } from "../../src/model/session.ts";
import { expectGenerated } from "../support/generated.ts";
import { createRepository } from "../support/repository.ts";
import { CODIVA } from "../support/world.ts";

test.each([
  [["--json", "ls"], "ls", [], { json: true }],
  [["daemon", "--host", "box:/a b", "status", "--json"], "daemon status", [], { host: "box:/a b", json: true }],
  [["new", "--mode=full", "--", "--json", "-"], "new", ["--json", "-"], { mode: "full" }],
  [["new", "-"], "new", ["-"], {}],
  [["new", "- one\n- two", "--image", "a", "--image=b"], "new", ["- one\n- two"], { image: ["a", "b"] }],
  [["send", "k3", "--verbose is broken"], "send", ["k3", "--verbose is broken"], {}],
  [["answer", "k3", "-1", ""], "answer", ["k3", "-1", ""], {}],
  [["deny", "k3", "--reason=--force is bad"], "deny", ["k3"], { reason: "--force is bad" }],
  [["log", "-f", "k3"], "log", ["k3"], { follow: true }],
  [["rules", "revoke", "r1"], "rules revoke", ["r1"], {}],
])("reads %j", (words, name, args, options) => {
  const line = parse(words);
  check(line);
  expect(line).toEqual({ name, args, options, fault: undefined });
});

test.each([
  [["ls", "--follow"], "Unknown option --follow"],
  [["ls", "--constructor"], "Unknown option --constructor"],
  [["ls", "--all=no"], "takes no value"],
  [["ls", "extra"], 'Unexpected argument "extra"'],
  [["show"], "ID is missing"],
  [["show", ""], "ID is empty"],
  [["ls", "--host", ""], "--host is empty"],
  [["send", "k3"], "TEXT is missing"],
  [["new", "--agent", "--json", "x"], "--agent needs a value"],
  [["new", "--mode", "auto", "--mode", "full", "x"], "given twice"],
  [["mode", "k3", "yolo"], "confirm, auto, full"],
  [["merge", "k3", "--strategy", "ours"], "merge, squash, rebase"],
  [["rewind", "k3", "-1"], "whole number"],
  [["wait", "k3", "--timeout", "5m"], "number of seconds"],
])("refuses %j", (words, cause) => {
  expect(() => {
    try {
      check(parse(words));
    } catch (error) {
      throw error instanceof UsageError ? new Error(error.wording(usageWords())) : error;
    }
  }).toThrow(cause);
});

test("help, the version and wrong usage have their exit codes, and need no daemon", async () => {
  await using repository = await createRepository();
  const run = (...args: string[]) => repository.run([CODIVA, ...args]);
  const help = await run("--help");
  expect(help.code).toBe(0);
  for (const name of COMMAND_NAMES) expect(help.stdout).toContain(`  ${name}`);
  expect(await run("merge", "--nonsense", "--help")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("--strategy"),
  });
  expect((await run("config", "--help")).stdout).toContain("codiva config set KEY VALUE");
  expect((await run("--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect((await run("--reset-terminal")).stdout).toContain("\x1b[?1049l");
  expect(await run("mrege\x1b[2J")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining('no command "mrege"'),
  });
  expect((await run("mrege")).stderr).toContain("Did you mean: merge?");
  expect(await run("daemon")).toMatchObject({ code: 2, stderr: expect.stringContaining("status, stop, connect") });
  for (const args of [["new"], ["race", "x"], ["resume"], ["new", "--each", "a", "--issue", "1"]]) {
    expect((await run(...args)).code).toBe(2);
  }
  expect(await run("clear")).toMatchObject({ code: 1, stderr: expect.stringContaining("codiva clear --yes") });
  expect(await run("daemon", "status", "--json")).toMatchObject({ code: 0, stdout: '{"running":false,"pid":null}\n' });
  expect((await run("daemon", "stop")).code).toBe(0);
  expect(repository.exists(repository.home, ".codiva")).toBe(false);

  repository.write(`${repository.home}/.codiva/config.json`, '{ "language": "ja", }');
  expect((await run("show")).stderr).toContain("ID がありません");
});

test("columns line up by terminal width, fit, and carry no control character", () => {
  expect(
    columns([
      ["日本語", "a"],
      ["ok\x1b[2J\x07", "b"],
      ["x\ny", "c"],
    ]),
  ).toEqual(["日本語  a", "ok      b", "x y     c"]);
  const lines = columns(
    [
      ["カートを追加して合計を表示する", "end"],
      ["short", "end"],
    ],
    20,
    [0],
  );
  expect(lines).toEqual(["カートを追加し…  end", "short            end"]);
  expect(jsonLine("\x9b2J\x1b\u202e")).toBe('"\\u009b2J\\u001b\\u202e"\n');
});

test("a streamed message prints once, also where its end moves to the next entry", () => {
  const print = textLog();
  const entry = (seq: number, text: string) =>
    ({ kind: "assistant", seq, at: 0, text, continued: seq > 1 || undefined }) as const;
  const parts = [
    print(entry(1, "one\ntw"), false),
    print(entry(1, "one\n"), true),
    print(entry(2, "two thr"), false),
    print(entry(2, "two three"), true),
  ];
  expect(parts.join("")).toBe("one\ntwo three");
});

test("a session's JSON has words where the daemon has codes", () => {
  const missing = { code: "programMissing", params: { program: "gh" } };
  const session = createSession(
    { id: "k3f9", problems: { turn: missing }, prs: [{ number: 12, problem: missing }, { number: 13 }] },
    0,
  );
  const words = expect.stringContaining("gh was not found");
  expect(sessionJson(rowOf(session))).toMatchObject({
    ...{ error: words, errorCode: "programMissing", note: null, noteCode: null },
    ...{ pr: { number: 12, problem: words }, prs: [{ problem: words }, { problem: null }] },
  });
});

test("docs/cli.md lists every command and option", () => {
  const code = (text: string) => `\`${text}\``;
  const commands = COMMAND_NAMES.map((name) => {
    const options = (COMMANDS[name].options ?? []).map((option) => code(`--${option}`)).join(" ");
    return `| ${code(spellCommand(name))} | ${helpWords().commands[name]} | ${options} |`;
  });
  expectGenerated("docs/cli.md", ["| Command | | Options |", "|---|---|---|", ...commands].join("\n"), "commands");
  const options = (Object.keys(OPTIONS) as OptionName[]).map(
    (name) => `| ${code(spellOption(name))} | ${describeOption(name)} |`,
  );
  expectGenerated("docs/cli.md", ["| Option | |", "|---|---|", ...options].join("\n"), "options");
});

test("a session's JSON has every field of 1.0.0, its actions, and nothing else that a row may hold", () => {
  const fields = `id title status agent model mode nextMode sandboxed repo worktree branch base port diff conflicts verify
    effort planning url conversationId
    awaits stackedOn inPlan blockedBy runsOn
    until reviewer stage round summary finishedAt run takenOver
    landing prs race after activity note unread plan tokens context costUsd activeMs turns resetAt createdAt statusSince
    queuedAt group progress pending queued conflictsWith pr error errorCode noteCode reachable actions next`;
  const row = { ...rowOf(createSession({ id: "k3f9" }, 0)), internal: true };
  expect(Object.keys(sessionJson(row)).sort()).toEqual(fields.split(/\s+/).sort());
});
