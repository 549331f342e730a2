import { expect, test } from "bun:test";
import { visibleWidth } from "@earendil-works/pi-tui/dist/utils.js";
import fc from "fast-check";
import { cut, fit, rule, spread, withLinks, wrap } from "../../src/apps/tui/lines.ts";
import { link, theme } from "../../src/apps/tui/theme.ts";

const piece = fc.constantFrom(
  "a",
  " ",
  "日本",
  "ｶ",
  "é",
  "👩‍💻",
  "🇯🇵",
  "✓",
  theme.bold("太字b"),
  link("https://a.test", "リンクx"),
);
const text = fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join(""));

test("whatever the script, a line takes the columns that it was given", () => {
  fc.assert(
    fc.property(text, text, fc.nat(30), (left, right, width) => {
      expect(visibleWidth(fit(left, width))).toBe(width);
      expect(visibleWidth(spread(left, right, width))).toBeLessThanOrEqual(width);
      expect(visibleWidth(rule(width + 4, left, right))).toBe(width + 4);
      if (width > 0 && visibleWidth(left) > width) expect(Bun.stripANSI(cut(left, width))).toEndWith("…");
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("only a plain http or https address becomes a link", () => {
  for (const url of ["file:///etc/passwd", "javascript:x", "https://a.test/\x07\x1b[2J"])
    expect(link(url, "x")).toBe("x");
  expect(withLinks("see (https://a.test/b?c=1).")).toContain("\x1b]8;;https://a.test/b?c=1\x07");
});

test("no wrapped line begins with a Japanese full stop", () => {
  expect(wrap("あいうえおかきくけこ。さしす", 20)).toEqual(["あいうえおかきくけ", "こ。さしす"]);
});
