import { expect, spyOn, test } from "bun:test";
import { claude } from "../../src/agents/claude/agent.ts";
import * as memory from "../../src/platform/memory.ts";
import { until } from "../support/until.ts";
import { Yard } from "../workspace/yard.ts";

const window = (usedPercent: number) => ({
  id: "five_hour",
  minutes: 300,
  usedPercent,
  resetsAt: Date.now() + 3_600_000,
});

/** The real agents report usage only under a subscription, so this one stands in. Its turns change nothing. */
async function failingTask(yard: Yard, limits: object) {
  const { sessions, pipeline } = yard.daemon;
  const id = await yard.accept();
  await (await yard.prepare(id)).turn("echo one > a.txt");
  sessions.dispatch(id, { type: "switch_agent", agent: "claude", lastSeq: 0 });
  const { capabilities } = claude;
  const adapter = spyOn(claude, "adapter").mockReturnValue({
    open(_, host) {
      host.emit({ type: "ready", conversationId: "c", resumed: false, capabilities, sandboxed: true });
      if (sessions.get(id).turns === 1) host.emit({ type: "limits", ...limits });
      return { send: () => host.emit({ type: "result", outcome: "completed" }), interrupt() {}, async close() {} };
    },
  });
  yard.daemon.turns.submit(id, { text: "Go" });
  pipeline.setUntil(id, "green");
  const session = () => sessions.get(id);
  await until(() => session().stage === "repair" && session().notes.turn);
  const ended = () => until(() => !session().stage && !yard.daemon.lifetime.working);
  return { id, session, ended, [Symbol.dispose]: () => adapter.mockRestore() };
}

test("a repair waits while it would use the reserve, and goes on when there is room", async () => {
  await using yard = new Yard(undefined, { verify: "false", mode: "full" });
  using task = await failingTask(yard, { windows: [window(90)] });
  expect(task.session()).toMatchObject({ status: "queued", turns: 1, notes: { turn: { code: "waitingOnReserve" } } });
  yard.daemon.agentNews.mergeUsage("claude", [window(10)]);
  await task.ended();
  expect(task.session().turns).toBe(2);
});

test("a repair never runs on paid overage, unless the user moves it to the front", async () => {
  await using yard = new Yard(undefined, { verify: "false", mode: "full", usageReserve: 0 });
  using task = await failingTask(yard, { windows: [], overage: true });
  expect(task.session()).toMatchObject({ status: "queued", turns: 1, notes: { turn: { code: "waitingOnOverage" } } });
  yard.daemon.scheduler.promote(task.id);
  await task.ended();
  expect(task.session().turns).toBe(2);
});

test("a repair waits while memory is short, and goes on when there is enough", async () => {
  using isShort = spyOn(memory, "isMemoryShort").mockReturnValue(true);
  await using yard = new Yard(undefined, { verify: "false", mode: "full" });
  using task = await failingTask(yard, { windows: [] });
  expect(task.session()).toMatchObject({ status: "queued", turns: 1, notes: { turn: { code: "waitingOnMemory" } } });
  isShort.mockReturnValue(false);
  await task.ended();
  expect(task.session().turns).toBe(2);
});

test("while memory is short, a queued task does not take a slot that comes free until it is promoted", async () => {
  using _short = spyOn(memory, "isMemoryShort").mockReturnValue(true);
  const open = (_, host) => {
    host.emit({ type: "ready", conversationId: "c", resumed: false, capabilities: claude.capabilities });
    return { send() {}, interrupt: () => host.emit({ type: "result", outcome: "cancelled" }), async close() {} };
  };
  using _adapter = spyOn(claude, "adapter").mockReturnValue({ open });
  await using yard = new Yard(undefined, { maxRunning: 1, mode: "full" });
  const { sessions, turns, scheduler, lifetime } = yard.daemon;
  const [first, second] = [await yard.accept(), await yard.accept()];
  for (const id of [first, second]) {
    sessions.dispatch(id, { type: "switch_agent", agent: "claude", lastSeq: 0 });
    turns.submit(id, { text: "Go" });
  }
  await until(() => sessions.get(first).status === "running");
  turns.interrupt(first);
  await until(() => sessions.get(first).status === "interrupted");
  expect(sessions.get(second)).toMatchObject({ status: "queued", notes: { turn: { code: "waitingOnMemory" } } });
  scheduler.promote(second);
  await until(() => sessions.get(second).status === "running");
  turns.interrupt(second);
  await until(() => !lifetime.working);
});

test.if(process.platform === "linux")("memory is short under 1 GB, or under a tenth of a small limit", () => {
  const isShortWith = (megabytes) => {
    using _available = spyOn(process, "availableMemory").mockReturnValue(megabytes.available * 2 ** 20);
    using _limit = spyOn(process, "constrainedMemory").mockReturnValue(megabytes.limit * 2 ** 20);
    return memory.isMemoryShort();
  };
  expect(isShortWith({ available: 1000, limit: 1e9 })).toBe(true);
  expect(isShortWith({ available: 1100, limit: 1e9 })).toBe(false);
  // This very process holds more than that limit.
  expect(isShortWith({ available: 1e9, limit: 1 })).toBe(true);
});
