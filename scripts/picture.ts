// Draws docs/app.svg from the cells of a terminal on which the real demo runs: scripts/bun scripts/picture.ts
import { join } from "node:path";
import type { IBufferCell } from "@xterm/headless";
import { createWorld, PROJECT } from "../test/support/world.ts";

const [COLUMNS, ROWS] = [112, 26];
const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [8.4, 19, 16];
const [BACKGROUND, FOREGROUND] = ["#16181d", "#d7dae0"];
const BASIC = ["#282c34", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d7dae0"];

function colourOf(index: number): string {
  if (index < 16) return BASIC[index % 8] ?? FOREGROUND;
  const level = (step: number): number => (step ? 55 + 40 * step : 0);
  const cube = [36, 6, 1].map((size) => level(Math.floor((index - 16) / size) % 6));
  return `rgb(${index < 232 ? cube : Array(3).fill(8 + 10 * (index - 232))})`;
}

function styleOf(cell: IBufferCell): { text: string; fill: string | null } {
  const ink = cell.isFgPalette() ? colourOf(cell.getFgColor()) : FOREGROUND;
  const exact = cell.isBgRGB() ? `#${cell.getBgColor().toString(16).padStart(6, "0")}` : null;
  const paper = cell.isBgPalette() ? colourOf(cell.getBgColor()) : exact;
  const weight = (cell.isBold() ? ' font-weight="bold"' : "") + (cell.isDim() ? ' opacity=".58"' : "");
  return {
    text: `fill="${cell.isInverse() ? (paper ?? BACKGROUND) : ink}"${weight}`,
    fill: cell.isInverse() ? ink : paper,
  };
}

/** Each run of like cells is pinned to its columns, so that the reader's font cannot shift them. */
function shapesOf(cells: IBufferCell[], row: number): string[] {
  const runs: { from: number; to: number; text: string; kind: string; style: ReturnType<typeof styleOf> }[] = [];
  for (const [column, cell] of cells.entries()) {
    const [style, text] = [styleOf(cell), cell.getChars() || (cell.getWidth() ? " " : "")];
    const kind = `${Object.values(style)} ${text === " " || text > "~" ? text : ""}`;
    const last = runs.at(-1);
    if (last?.kind === kind) Object.assign(last, { to: column + 1, text: last.text + text });
    else runs.push({ from: column, to: column + 1, text, kind, style });
  }
  const y = MARGIN + row * CELL_HEIGHT;
  return runs.flatMap(({ from, to, text, style }) => {
    const [x, width] = [(MARGIN + from * CELL_WIDTH).toFixed(1), ((to - from) * CELL_WIDTH).toFixed(1)];
    const paper =
      style.fill &&
      `<rect x="${x}" y="${y}" width="${width}" height="${CELL_HEIGHT}" fill="${style.fill}" shape-rendering="crispEdges"/>`;
    const ink =
      text.trim() && `<text x="${x}" y="${y + 14}" textLength="${width}" ${style.text}>${Bun.escapeHTML(text)}</text>`;
    return [paper, ink].flatMap((shape) => shape || []);
  });
}

await using world = await createWorld();
const app = await world.launch({ args: ["demo"], cols: COLUMNS, rows: ROWS, ready: true });
// The headless terminal has no colours of its own to report, so say that it is a dark one.
app.type("\x1b[?997;1n");
await app.sees("Needs an answer");
app.press("ctrl+t");
await app.sees(/Working 1\n.*Step 2\/3[\s\S]*Ready to land 1[\s\S]*❯ 1\./);

const buffer = app.emulator.buffer.active;
const shapes = Array.from({ length: ROWS }, (_, row) =>
  shapesOf(
    Array.from({ length: COLUMNS }, (_, column) => buffer.getLine(row)?.getCell(column) ?? buffer.getNullCell()),
    row,
  ).join(""),
);
const [width, height] = [Math.ceil(COLUMNS * CELL_WIDTH + 2 * MARGIN), ROWS * CELL_HEIGHT + 2 * MARGIN];
await Bun.write(
  join(PROJECT, "docs/app.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-size="14" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">
<title>codiva's list of sessions, with a question from an agent</title>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
${shapes.filter(Boolean).join("\n")}
</svg>
`,
);
await app.kill("SIGTERM");
