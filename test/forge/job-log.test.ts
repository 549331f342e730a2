import { expect, test } from "bun:test";
import fc from "fast-check";
import { shortenLog, tailOfLog } from "../../src/forge/github/checks.ts";

test("a log read piece by piece gives the tail of the whole, and little of it is ever held", () => {
  const stretches = fc.array(fc.tuple(fc.nat(40_000), fc.boolean()), { maxLength: 6 });
  fc.assert(
    fc.property(stretches, fc.integer({ min: 5000, max: 600_000 }), (parts, size) => {
      const log = parts
        .map(([lines, fails], n) => `output of step ${n}\n`.repeat(lines) + (fails ? `##[error]Step ${n}\n` : ""))
        .join("");
      let held = "";
      for (let at = 0; at < log.length; at += size) {
        held = shortenLog(held + log.slice(at, at + size));
        expect(held.length).toBeLessThanOrEqual(400_000);
      }
      expect(tailOfLog(held) === tailOfLog(log)).toBe(true);
    }),
    { seed: 1, numRuns: 60 },
  );
});
