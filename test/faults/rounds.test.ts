import { expect, test } from "bun:test";
import { runRound } from "./round.ts";

test.each([1, 2, 3, 4, 5, 6])("the promises hold through random work and kills (seed %d)", async (seed) => {
  expect((await runRound(seed))["killed daemon"]).toBeGreaterThan(0);
});
