import { expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { BUILT_IN_AGENTS } from "../../src/agents/registry.ts";
import { describe } from "../../src/i18n/describe.ts";
import { readRepositoryPrompt, writeRepositoryPrompt } from "../../src/platform/config/prompt.ts";
import { readSettings, SettingsSource } from "../../src/platform/config/source.ts";
import { setSetting } from "../../src/platform/config/write.ts";
import { createRepository } from "../support/repository.ts";
import { until } from "../support/until.ts";

const FILE = "../home/config.json";

test.each([
  ["plain", '{"mode":"confirm","language":"ja"}'],
  [
    "as an editor on Windows saves it",
    '\ufeff// mine\r\n{\r\n\t"mode": "confirm", /* safe */\r\n\t"language": "ja",\r\n}\r\n',
  ],
])("a file is read %s", async (_name, text) => {
  await using r = await createRepository();
  r.write(FILE, text);
  const source = new SettingsSource(r.path(FILE));
  expect(source.current()).toMatchObject({ mode: "confirm", language: "ja", branchPrefix: "codiva/" });
  expect(source.current().maxRunning).toBeGreaterThanOrEqual(10);
  expect([source.problem(), source.warnings()]).toEqual([null, []]);
  expect(readSettings(r.path(FILE))).toMatchObject({ language: "ja", mouse: true, hosts: {} });
});

test.each([
  ['{\n"mode": "auto"\n"mouse": true}', "line 3, column 1: a comma is missing"],
  ['{\n"mode": "au', 'line 2, column 9: a closing " is missing'],
  ["{“mode”: “auto”}", "straight double quotes"],
  ['{"mode": "auto",\n"mode": "full"}', "line 2: mode is set twice"],
  ["[]", "must hold one object"],
  ['{"mode": "Auto"}', 'mode cannot be "Auto". Use one of: confirm, auto, full.'],
  ['{"agent": "claud"}', `agent cannot be "claud". Use one of: ${BUILT_IN_AGENTS.map(({ id }) => id).join(", ")}.`],
  [
    '{"onRateLimit": "min", "agents": {"mine": {}}}',
    "Use one of: stop, wait, claude, codex, grok, gemini, opencode, mine.",
  ],
  ['{"mouse": "false"}', "Use one of: true, false."],
  ['{"maxRunning": 0}', "a whole number from 1"],
  ['{"branchPrefix": "--force"}', 'Use text such as "codiva/"'],
  ['{"agents": {"x": {"args": "--acp"}}}', 'agents.x.args cannot be "--acp". Use a list such as ["--acp"]'],
  ['{"claudeSettingSources": ["user", "all"]}', 'claudeSettingSources cannot be ["user","all"]. Use a list such as'],
  ['{"hosts": {"box.lan": []}}', 'hosts.box.lan cannot be []. Use a list such as ["ssh","box"]'],
  ['{"on": "bx", "hosts": {"box": ["ssh"]}, "pools": {"k8s": {}}}', "Use one of: here, box, k8s."],
  ['{"overflow": "k8s"}', 'overflow cannot be "k8s". Use one of: here.'],
  ['{"hosts": {"box": ["ssh"]}, "pools": {"box": {}}}', "box cannot name a pool"],
  ['{"pools": {"k8s": {"namespace": "--all"}}}', 'pools.k8s.namespace cannot be "--all". Use text such as "agents"'],
  ['{"pools": {"k8s": {"maxPods": "5"}}}', "a whole number from 1 to 10000, without quotes"],
  ['{"keys": {"help": 1}}', 'keys.help cannot be 1. Use text such as "ctrl+g"'],
  ['{"agents": []}', "agents cannot be []. Use an object such as"],
  ['{"agents": {"x": {"env": {"A": 1}}}}', "agents.x.env.A cannot be 1. Use text"],
  ['{"verify": "a\\u0000"}', 'verify cannot be "a\\u0000". Use text'],
  ['{"maxRunning": 1.5}', "maxRunning cannot be 1.5. Use a whole number from 1 to 10000"],
  [Buffer.from('\ufeff{"mode": "auto"}', "utf16le"), "Save it as UTF-8"],
  [" ".repeat(2 ** 20 + 1), "at most 1 MB"],
])("a bad file is named, and the last good settings stay (%#)", async (text, message) => {
  await using r = await createRepository();
  r.write(FILE, '{"mode": "confirm"}');
  const source = new SettingsSource(r.path(FILE));
  source.assertValid(r.repo);
  r.write(FILE, text);
  expect(describe(source.problem())).toContain(message);
  expect(describe(source.problem())).toStartWith(r.path(FILE));
  expect(() => source.assertValid(r.repo)).toThrow();
  expect(source.current().mode).toBe("confirm");
  expect(readSettings(r.path(FILE)).mouse).toBe(true);
  r.write(FILE, '{"mode": "full"}');
  expect([source.problem(), source.current().mode]).toEqual([null, "full"]);
});

test("a file that is bad from the start still gives the keys that can be read", async () => {
  await using r = await createRepository();
  r.write(FILE, '{"networkAccess": false "language": "ja"');
  const source = new SettingsSource(r.path(FILE));
  expect([source.problem()?.code, source.current().networkAccess]).toEqual(["configSyntax", false]);
  expect(readSettings(r.path(FILE)).language).toBe("ja");
});

test("a repository sets only its own keys, and unknown keys get a warning", async () => {
  await using r = await createRepository({ files: { ".codiva/config.json": '{"verify": "make", "mode": "full"}' } });
  r.write(FILE, '{"$schema": "x", "verify": "true", "mdoe": 1, "__proto__": 1, "agents": {"a": {"cmd": "b"}}}');
  const source = new SettingsSource(r.path(FILE));
  expect(source.forRepository(r.repo)).toMatchObject({ verify: "make", mode: "auto" });
  expect([source.current().verify, source.declaredBy(r.repo)]).toEqual(["true", { verify: "make" }]);
  expect(source.warnings(r.repo).map(({ params }) => params.key)).toEqual([
    "mdoe",
    "__proto__",
    "agents.a.cmd",
    "mode",
  ]);
  r.write(".codiva/config.json", '{"verify": 1}');
  expect([source.problem(), source.problem(r.repo)?.params.key]).toEqual([null, "verify"]);
  expect(source.forRepository(r.repo).verify).toBe("make");
});

test("a watcher hears of a file that is created, replaced, edited in place and deleted", async () => {
  await using r = await createRepository();
  const source = new SettingsSource(r.path(FILE));
  const heard = [];
  const stop = source.watch(() => heard.push(source.current().parkAfterSeconds));
  const changes = [
    () => r.write(FILE, '{"parkAfterSeconds": 1}'),
    () => setSetting(r.path(FILE), "parkAfterSeconds", 2),
    () => setSetting(r.path(FILE), "parkAfterSeconds", 3),
    () => r.write(FILE, '{"parkAfterSeconds": 4}'),
    () => rmSync(r.path(FILE)),
    () => setSetting(r.path(FILE), "parkAfterSeconds", 5),
  ];
  for (const [index, change] of changes.entries()) {
    change();
    await until(() => heard.length > index);
  }
  stop();
  expect(heard).toEqual([1, 2, 3, 4, 60, 5]);
});

test("the repository's prompt is read clean, written as it was saved, and deleted when empty", async () => {
  await using r = await createRepository();
  expect(readRepositoryPrompt(r.repo)).toBe("");
  writeRepositoryPrompt(r.repo, "Be brief.");
  expect(r.read(".codiva/prompt.md")).toBe("Be brief.\n");
  r.write(".codiva/prompt.md", "\ufeffOne\r\n二\r\n");
  expect(readRepositoryPrompt(r.repo)).toBe("One\n二");
  writeRepositoryPrompt(r.repo, "One\nThree");
  expect(r.read(".codiva/prompt.md")).toBe("\ufeffOne\r\nThree\r\n");
  writeRepositoryPrompt(r.repo, " \n");
  expect(r.exists(".codiva/prompt.md")).toBe(false);
});

test.each(["../../home/.gitconfig", "../../home/new", "../.git/config"])(
  "a prompt that links to %s is refused",
  async (target) => {
    await using r = await createRepository();
    mkdirSync(r.path(".codiva"));
    symlinkSync(target, r.path(".codiva/prompt.md"));
    expect(() => readRepositoryPrompt(r.repo)).toThrow("promptLinksOutside");
    expect(() => writeRepositoryPrompt(r.repo, "x")).toThrow("promptLinksOutside");
  },
);
