import { baselineMemory } from "../baseline.ts";
import type { Scenarios } from "../figures.ts";
import { createBenchWorld, settle } from "../gestures.ts";
import { resources } from "../resources.ts";

export const scenarios: Scenarios = {
  /** Five sessions of the real Claude Code, finished and left alone. */
  async "claude:5"() {
    await using world = await createBenchWorld({ agent: "claude" });
    const app = await world.launch();
    const sessions = await Promise.all(Array.from({ length: 5 }, (_, index) => world.task(`t${index} [[say Hello]]`)));
    if (sessions.some(({ status }) => status !== "completed")) throw new Error(JSON.stringify(sessions));
    await settle(15);
    const { pssMb, agentsPssMb } = await resources(world, app, 1);
    return [{ name: "whole-tree PSS", value: pssMb + agentsPssMb, unit: "MB", against: baselineMemory(907, 7) }];
  },
};
