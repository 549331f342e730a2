import { expect } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { configuredAgent } from "../../../src/agents/acp/agents.ts";
import { requires } from "../../support/requires.ts";
import { bareAdapter } from "../bare-adapter.ts";
import { sandboxTable } from "./table.ts";

sandboxTable("added");

requires("linux", "bwrap")(
  "an added agent's conversation follows it out of the sandbox, and into another's",
  async () => {
    const override = { command: process.execPath, args: [join(import.meta.dir, "shell-agent-main.ts")] };
    await using bare = await bareAdapter(configuredAgent("added"), { override });
    const { world } = bare;
    const shared = join(world.home, ".added/conversations");
    mkdirSync(shared, { recursive: true });
    const [first, other] = [await bare.open(), await bare.open({ scratch: join(world.root, "other") })];
    await Promise.all([first.turn("FIRST"), other.turn("OTHER")]);
    const { conversation } = first;
    await first.connection.close();
    const unconfined = await bare.open({ conversation, mode: "full" });
    await unconfined.turn("SECOND");
    const reading = ({ id }) => `[[tool read {"path":"${shared}/${id}.txt"}]]`;
    for (const scratch of ["scratch", "fork"].map((name) => join(world.root, name))) {
      const line = await bare.open({ conversation, scratch });
      await line.turn(reading(conversation));
      await line.turn(reading(other.conversation));
      expect(line.ready.resumed).toBe(true);
      expect(line.text).toMatch(/FIRST.*SECOND.*ENOENT/s);
    }
  },
);
