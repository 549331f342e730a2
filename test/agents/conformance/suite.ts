import { expect, test } from "bun:test";
import { join } from "node:path";
import { findAgent } from "../../../src/agents/registry.ts";
import { descendants, isAlive, killTree } from "../../support/processes.ts";
import { until } from "../../support/until.ts";
import { createWorld } from "../../support/world.ts";
import { Driver, PNG } from "./driver.ts";

// Each case takes the session as the one before left it, since a new process costs some agents seconds.
// Where an agent lacks a capability, a case checks what happens in its place.

async function writeAndShell(session: Driver, can) {
  const { world } = session;
  const row = await session.finished();
  expect(row).toMatchObject({ status: "completed", error: null, diff: { files: 2 } });
  expect([world.read(row.worktree, "a.txt"), world.read(row.worktree, "b.txt")]).toEqual(["one\n", "one\n"]);
  expect(await session.said()).toEqual(["First answer."]);
  const tools = (await session.log()).filter(({ kind }) => kind === "tool");
  expect(tools).toMatchObject([
    { category: "edit", state: "done", body: expect.stringMatching(/^\+{3} a\.txt$.*\+one/ms) },
    { category: "command", state: "done", title: "cp a.txt b.txt && expr 40 + 2", body: expect.stringContaining("42") },
  ]);
  const request = world.model.turns().at(-1);
  expect(request.text).toContain("FROM-PROMPT-FILE");
  expect(request.text).toContain("FROM-AGENTS-FILE");
  expect(row.model).toEndWith(request.model);
  expect(row.tokens?.input > 0).toBe(can.tokens);
  if (can.titles) await session.until(({ title }) => title === "A short title");
  else expect(row.title).toStartWith("FIRST");
}

async function allowAndDeny(session: Driver) {
  const { world } = session;
  await session.call("session.send", { text: "[[write c.txt two]] [[sh rm a.txt]]" });
  const edit = await session.settled();
  expect(edit.pending).toMatchObject({ action: "edit", diff: expect.stringContaining("+two") });
  expect(world.exists(edit.worktree, "c.txt")).toBe(false);
  await session.call("session.allow");
  expect((await session.settled()).pending).toMatchObject({ action: "command", text: "rm a.txt" });
  await session.call("session.deny", { reason: "KEEP-THAT-FILE" });
  await until(() => world.model.turns().at(-1).text.includes("KEEP-THAT-FILE"));
  expect(await session.settled()).toMatchObject({ status: "completed", error: null });

  await session.call("session.send", { text: "[[sh rm b.txt]]" });
  await session.settled();
  await session.call("session.deny");
  expect(await session.settled()).toMatchObject({ status: "completed", error: null });
  expect(["a.txt", "b.txt", "c.txt"].map((name) => world.exists(edit.worktree, name))).toEqual([true, true, true]);
  const denied = (await session.log()).filter(({ state }) => state === "denied").map(({ title }) => title);
  expect(denied).toEqual(["rm a.txt", "rm b.txt"]);
  expect(await session.notices("error")).toEqual([]);
}

async function question(session: Driver, can) {
  await session.call("session.send", { text: can.questions ? "[[ask Which one?|Red|Blue]]" : "[[say Which one?]]" });
  const row = await session.until(({ status }) => status === "awaiting_input");
  expect(row.pending?.questions[0].options.map(({ label }) => label)).toEqual(
    can.questions ? ["Red", "Blue"] : undefined,
  );
  await session.call("session.answer", { answers: ["NEITHER-OF-THEM"] });
  await until(() => session.world.model.turns().at(-1).text.includes("NEITHER-OF-THEM"));
  await session.until(({ status }) => status === "completed");
}

async function plan(session: Driver, can) {
  const row = await session.turn("[[todo 3]] [[done 1]]");
  expect([row.status, row.progress]).toEqual(["completed", can.plans ? { done: 1, total: 3 } : null]);
}

async function slashText(session: Driver) {
  for (const [index, start] of ["/src/a.ts", "/tmp"].entries()) {
    await session.turn(`${start} is wrong [[say Heard ${index}.]]`);
    expect((await session.said()).at(-1)).toBe(`Heard ${index}.`);
  }
}

async function steer(session: Driver, can) {
  const { world } = session;
  const { worktree } = await session.call("session.send", {
    text: "[[sh touch waiting; until test -e go; do sleep 0.05; done]]",
  });
  await session.settled();
  await session.call("session.allow");
  await until(() => world.exists(worktree, "waiting"));
  const before = (await session.call("session.get")).turns;
  await session.call("session.send", { text: "STEERED [[say Turned.]]", steer: true });
  world.write(join(worktree, "go"), "");
  await until(async () => (await session.said()).includes("Turned."));
  const row = await session.until(({ status }) => status === "completed");
  expect(row.turns - before).toBe(can.steer ? 0 : 1);
}

async function interrupt(session: Driver) {
  await session.call("session.send", { text: "[[sh node -e 'setTimeout(() => {}, 864e5)' endless]]" });
  await session.settled();
  await session.call("session.allow");
  const running = () => session.processes("864e5) endless");
  const [command] = await until(async () => (await running()).length > 0 && running());
  expect((await session.call("session.stop")).status).toBe("interrupted");
  await until(() => !isAlive(command.pid));

  await session.call("session.send", { text: "[[sh rm c.txt]]" });
  expect((await session.settled()).status).toBe("awaiting_permission");
  expect(await session.call("session.stop")).toMatchObject({ status: "interrupted", pending: null });
  const row = await session.turn("[[say After the stop.]]");
  expect([row.status, (await session.said()).at(-1)]).toEqual(["completed", "After the stop."]);
  expect(session.world.exists(row.worktree, "c.txt")).toBe(true);
  expect(session.world.model.turns().at(-1).text).toContain("endless]]");
  const tools = (await session.log()).filter(({ kind, title }) => kind === "tool" && /endless|rm c\.txt/.test(title));
  expect(tools.map(({ state }) => state)).toEqual(["cancelled", expect.stringMatching(/cancelled|denied/)]);
}

async function image(session: Driver) {
  const { model } = session.world;
  const row = await session.turn("[[say Seen.]]", { images: [{ mediaType: "image/png", base64: PNG }] });
  expect(row.status).toBe("completed");
  expect(JSON.stringify(model.turns().at(-1).body)).toMatch(/"image\/png"|data:image\/png;base64/);
}

async function changeModel(session: Driver, agent: string) {
  const { model } = session.world;
  const old = model.turns().at(-1).model;
  const models = await session.client.call("agent.models", { agent });
  const other = models.findLast(({ id }) => !old.includes(id) && !id.includes(old));
  await session.call("session.model", { model: other.id });
  const row = await session.turn("[[say Changed.]]");
  const request = model.turns().at(-1);
  expect(request.model).not.toBe(old);
  expect(row.model).toEndWith(request.model);
  expect(request.text).toContain("FROM-PROMPT-FILE");
}

async function killAndResume(session: Driver, agent: string, can) {
  const { model } = session.world;
  const chosen = model.turns().at(-1).model;
  const said = await session.said();
  await session.call("session.send", { text: "DOOMED [[say Begun.]] [[hold killed]]" });
  await model.holding("killed");
  await until(async () => (await session.said()).includes("Begun."));
  for (const { pid } of await session.processes(agent)) killTree(pid);
  expect((await session.settled()).status).toBe("interrupted");
  model.release("killed");

  expect((await session.turn("[[say Back again.]]")).status).toBe("completed");
  const request = model.turns().at(-1);
  expect(request.text).toContain("First answer.");
  expect(request.text).toContain("FROM-PROMPT-FILE");
  expect(request.text).toContain("DOOMED");
  expect([request.model, request.text.includes("You are taking over")]).toEqual([chosen, !can.resume]);
  expect(await session.said()).toEqual([...said, "Begun.", "Back again."]);
}

async function fork(session: Driver, can) {
  const copy = new Driver(session.world, session.client);
  copy.id = (await session.call("session.fork", { turn: 1, prompt: "FORKED [[sh touch forked]]" })).id;
  const row = await copy.finished();
  expect([row.status, session.world.exists(row.worktree, "forked")]).toEqual(["completed", true]);
  const { text } = session.world.model.turns("FORKED").at(-1);
  expect(["First answer.", "Turned.", "You are taking over"].map((words) => text.includes(words))).toEqual([
    true,
    false,
    !can.fork,
  ]);
}

/** The same cases for every agent, on its real binary, through the daemon. */
export function conformance(agent: string): void {
  const can = findAgent({ agents: {} }, agent).capabilities;

  test(`${agent} works, asks, is steered and stopped, changes model, survives a kill and forks`, async () => {
    const files = { ".codiva/prompt.md": "FROM-PROMPT-FILE", "AGENTS.md": "FROM-AGENTS-FILE" };
    await using world = await createWorld({ files, config: { parkAfterSeconds: 600 } });
    const prompt =
      "FIRST [[title A short title]] [[write a.txt one]] [[sh cp a.txt b.txt && expr 40 + 2]] [[say First answer.]]";
    const session = await Driver.start(world, { agent, mode: "confirm", prompt });
    await writeAndShell(session, can);
    await allowAndDeny(session);
    await question(session, can);
    await plan(session, can);
    await slashText(session);
    await steer(session, can);
    await interrupt(session);
    await image(session);
    await changeModel(session, agent);
    await killAndResume(session, agent, can);
    await fork(session, can);
  }, 300_000);

  test(`${agent} stops with the true status at each fault, goes on afterwards, and ends with the daemon`, async () => {
    await using world = await createWorld({ config: { retryTimeoutSeconds: 1 } });
    const session = await Driver.start(world, { agent, prompt: "[[fail 401]]" });
    const statuses = [(await session.settled()).status];
    for (const fault of ["[[fail 429]]", "[[fail 500]]", "[[drop]]", "[[fail 400]]"])
      statuses.push((await session.turn(fault)).status);
    expect(statuses).toEqual(["needs_login", "rate_limited", "interrupted", "interrupted", "failed"]);
    expect(JSON.stringify((await session.settled()).error)).not.toContain('invalid_request_error\\"');
    expect(await session.notices("error")).toHaveLength(5);
    expect(await session.notices("warning")).toContain("retrying");

    world.configure({ agents: { [agent]: { command: "no-such-program" } } });
    const listed = await session.client.call("agent.list", {});
    expect(listed.find(({ id }) => id === agent).state).toBe("missing");
    const missing = await Driver.start(world, { agent, prompt: "[[say Found.]]" });
    const row = await missing.settled();
    expect([row.status, JSON.stringify(row.error)]).toEqual(["failed", expect.stringContaining("no-such-program")]);

    world.configure({});
    expect(await session.turn("[[say Well again.]]")).toMatchObject({ status: "completed", error: null });

    await session.call("session.mode", { mode: "confirm" });
    await session.call("session.send", { text: "[[sh node -e 'setTimeout(() => {}, 864e5)' orphan]]" });
    await session.settled();
    await session.call("session.allow");
    await until(async () => (await session.processes("864e5) orphan")).length > 0);
    const family = descendants(await world.daemonPid());
    await world.killDaemon();
    await until(() => family.every(({ pid }) => !isAlive(pid)));
  }, 300_000);
}
