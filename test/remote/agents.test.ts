import { expect } from "bun:test";
import { until } from "../support/until.ts";
import { createPair, withSsh } from "./pair.ts";

for (const agent of ["claude", "codex"]) {
  withSsh(`${agent} takes a task from prompt to landed on a host`, async () => {
    const config = { setup: "echo $WHERE > setup.log", verify: "grep there setup.log && grep there cart.txt" };
    await using pair = await createPair(
      { files: { ".gitignore": "*.log\n" }, env: { WHERE: "here" }, config },
      { env: { WHERE: "there" } },
    );
    const { here } = pair;
    const session = await pair.task(
      "[[sh echo $WHERE > cart.txt]] [[say Done]]",
      "--agent",
      agent,
      "--until",
      "landed",
    );
    expect(session).toMatchObject({ status: "merged", runsOn: "box" });
    expect(here.read("cart.txt")).toBe("there\n");
    await until(async () => (await pair.guests()).length === 0);
  });
}
