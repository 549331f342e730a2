import { expect, test } from "bun:test";
import { createLoadWorld } from "../support/load-agent.ts";
import { openSelected } from "./screen.ts";

test("an interrupt right behind a message stops its turn, before the app has heard that it began", async () => {
  await using world = await createLoadWorld();
  const { id } = await world.task("t0 deltas=1");
  const app = await world.launch();
  await app.sees("Completed");
  app.press("tab", "s");
  await app.sees("Nothing is running");
  app.press("tab");
  await openSelected(app);
  app.type("go on for ever");
  await app.sees("❯ go on for ever");

  const daemon = await world.daemonPid();
  process.kill(daemon, "SIGSTOP");
  app.press("enter");
  await app.sees("Send a follow-up");
  app.press("ctrl+c");
  app.type("afterwards");
  await app.sees("❯ afterwards");
  process.kill(daemon, "SIGCONT");
  await app.sees("Interrupted");
  expect((await world.json("show", id)).status).toBe("interrupted");
});
