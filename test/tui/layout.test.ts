import { test } from "bun:test";
import { createLoadWorld } from "../support/load-agent.ts";
import { seed } from "./screen.ts";

test("a window that shrinks and grows back between two frames is drawn again", async () => {
  await using world = await createLoadWorld();
  const app = await world.launch();
  await app.sees("No sessions yet");
  app.emulator.resize(120, 10);
  app.emulator.resize(120, 40);
  await app.seesNo(" codiva ");
  app.process.kill("SIGWINCH");
  await app.sees(" codiva ");
});

test("a dialog has the heavy border, and the panes lose it", async () => {
  await using world = await createLoadWorld();
  const app = await world.launch();
  await app.command("/mode");
  await app.sees((screen) => /^┏━.*\n(┃.*\n)*┃ ❯.*auto/m.test(screen) && screen.split("┏").length === 2);
});

test("the counts in the border agree with the headings, where a plan holds rows of several groups", async () => {
  await using world = await createLoadWorld();
  const inPlan = { id: "p", title: "Checkout", task: "", total: 30, done: 29, landed: 0, stopped: 0, costUsd: null };
  seed(world, [{ inPlan, status: "failed" }, ...Array(29).fill({ inPlan, diff: { files: 1, added: 1, removed: 0 } })]);
  const app = await world.launch();
  await app.sees(/ 30 waiting ─╮\n.*Needs you 30/);
});

test("at 80x24 the pairing code shows whole", async () => {
  await using world = await createLoadWorld();
  const client = await world.connect();
  await client.call("web.start", { port: 0 });
  const { qr } = await client.call("web.pair", {});
  const app = await world.launch({ cols: 80, rows: 24 });
  await app.command("/web");
  await app.sees(
    (screen) =>
      screen.match(/^┃ +[█▀▄]{20}/m) !== null && screen.match(/^┃ +[█▀▄]/gm)?.length === qr.split("\n").length,
  );
});
