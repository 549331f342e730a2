// Draws the cells of an emulated terminal as an SVG picture.
import type { IBufferCell, Terminal } from "@xterm/headless";

export interface Palette {
  background: string;
  foreground: string;
  /** The terminal's own eight colours. */
  basic: string[];
}

export const PALETTES = {
  dark: {
    background: "#16181d",
    foreground: "#d7dae0",
    basic: ["#282c34", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d7dae0"],
  },
  light: {
    background: "#ffffff",
    foreground: "#24292f",
    basic: ["#24292f", "#cf222e", "#116329", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#6e7781"],
  },
} satisfies Record<string, Palette>;

const [CELL_WIDTH, CELL_HEIGHT, MARGIN, TITLE_BAR] = [8.4, 19, 16, 24];

/** Borders are drawn as paths, since a font's own would leave gaps between lines. Each joins these sides of its cell. */
const SIDES: Record<string, string> = { "─━": "lr", "│┃": "tb", "╭┏": "br", "╮┓": "bl", "╰┗": "tr", "╯┛": "tl" };

interface Run {
  from: number;
  to: number;
  text: string;
  kind: string;
  ink: string;
  paper: string | null;
  look: string;
}

function colourOf(index: number, { basic, foreground }: Palette): string {
  if (index < 16) return basic[index % 8] ?? foreground;
  const level = (step: number): number => (step ? 55 + 40 * step : 0);
  const cube = [36, 6, 1].map((size) => level(Math.floor((index - 16) / size) % 6));
  return `rgb(${index < 232 ? cube : Array(3).fill(8 + 10 * (index - 232))})`;
}

function styleOf(cell: IBufferCell, palette: Palette): Pick<Run, "ink" | "paper" | "look"> {
  const ink = cell.isFgPalette() ? colourOf(cell.getFgColor(), palette) : palette.foreground;
  const exact = cell.isBgRGB() ? `#${cell.getBgColor().toString(16).padStart(6, "0")}` : null;
  const paper = cell.isBgPalette() ? colourOf(cell.getBgColor(), palette) : exact;
  const look = (cell.isBold() ? ' font-weight="bold"' : "") + (cell.isDim() ? ' opacity=".58"' : "");
  return cell.isInverse() ? { ink: paper ?? palette.background, paper: ink, look } : { ink, paper, look };
}

/** Each run of like cells is pinned to its columns, so that the reader's font cannot shift them. */
function runsOf(cells: IBufferCell[], palette: Palette): Run[] {
  const runs: Run[] = [];
  for (const [column, cell] of cells.entries()) {
    const [style, text] = [styleOf(cell, palette), cell.getChars() || (cell.getWidth() ? " " : "")];
    const kind = `${Object.values(style)} ${text === " " || text > "~" ? text : ""}`;
    const last = runs.at(-1);
    if (last && (last.kind === kind || !text)) Object.assign(last, { to: column + 1, text: last.text + text });
    else runs.push({ from: column, to: column + 1, text, kind, ...style });
  }
  return runs;
}

function shapesOf({ from, to, text, ink, paper, look }: Run, row: number): string {
  const round = (value: number): number => Math.round(value * 10) / 10;
  const [x, y, width] = [
    round(MARGIN + from * CELL_WIDTH),
    TITLE_BAR + MARGIN + row * CELL_HEIGHT,
    round((to - from) * CELL_WIDTH),
  ];
  const box = `x="${x}" y="${y}" width="${width}" height="${CELL_HEIGHT}"`;
  const behind = paper ? `<rect ${box} fill="${paper}" shape-rendering="crispEdges"/>` : "";
  const [pair, sides] = Object.entries(SIDES).find(([signs]) => text && signs.includes(text.charAt(0))) ?? [];
  if (pair && sides) {
    const [across, down] = [round(x + width / 2), y + CELL_HEIGHT / 2];
    const points: Record<string, string> = {
      l: `${x} ${down}`,
      r: `${round(x + width)} ${down}`,
      t: `${across} ${y}`,
      b: `${across} ${y + CELL_HEIGHT}`,
    };
    const path = `M${points[sides.charAt(0)]}Q${across} ${down} ${points[sides.charAt(1)]}`;
    return `${behind}<path d="${path}" fill="none" stroke="${ink}" stroke-width="${pair.indexOf(text.charAt(0)) + 1}"${look}/>`;
  }
  if (!text.trim()) return behind;
  return `${behind}<text x="${x}" y="${y + 14}" textLength="${width}" fill="${ink}"${look}>${Bun.escapeHTML(text)}</text>`;
}

export function svgOf({ buffer: { active }, cols, rows }: Terminal, palette: Palette, title: string): string {
  const lines = Array.from({ length: rows }, (_, row) => {
    const cells = Array.from({ length: cols }, (_, x) => active.getLine(row)?.getCell(x) ?? active.getNullCell());
    return runsOf(cells, palette)
      .map((run) => shapesOf(run, row))
      .join("");
  });
  const [width, height] = [Math.ceil(cols * CELL_WIDTH + 2 * MARGIN), rows * CELL_HEIGHT + 2 * MARGIN + TITLE_BAR];
  const buttons = ["#ff5f57", "#febc2e", "#28c840"].map(
    (fill, at) => `<circle cx="${24 + 20 * at}" cy="20" r="6" fill="${fill}"/>`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-size="14" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">
<title>${Bun.escapeHTML(title)}</title>
<rect width="100%" height="100%" rx="8" fill="${palette.background}"/>
${buttons.join("")}
${lines.filter(Boolean).join("\n")}
</svg>
`;
}
