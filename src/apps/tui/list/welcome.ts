import { screenWords } from "../../../i18n/tui/screens.ts";
import { cut, fit, widthOf, wrap } from "../lines.ts";
import { theme } from "../theme.ts";

const WORDMARK = [
  "             █ ▀            ",
  "▄▀▀▀ ▄▀▀▄ ▄▀▀█ █ █   █  ▀▀▀▄",
  "█    █  █ █  █ █ ▀▄ ▄▀ ▄▀▀▀█",
  " ▀▀▀  ▀▀   ▀▀▀ ▀   ▀    ▀▀▀▀",
];
const TEXT_WIDTH = 70;

/** What the list shows while it has no session: what to type first. The examples and the name give way on a small screen. */
export function welcomeLines(width: number, height: number): string[] {
  const { empty, emptyHelp, examples } = screenWords();
  const room = Math.min(width, TEXT_WIDTH);
  const longest = Math.max(...examples.map(([typed = ""]) => widthOf(typed)));
  const ways = examples.map(([typed = "", meaning = ""]) => `${theme.accent(fit(typed, longest))}  ${meaning}`);
  let lines = [theme.bold(empty), ...wrap(emptyHelp, room).map(theme.dim)];
  if (room === TEXT_WIDTH && height > lines.length + ways.length) lines = [...lines, "", ...ways];
  if (room === TEXT_WIDTH && height > lines.length + WORDMARK.length)
    lines = [...WORDMARK.map(theme.accent), "", ...lines];
  const margin = " ".repeat((width - room) >> 1);
  const above = Array<string>(Math.max(0, (height - lines.length) >> 1)).fill("");
  return [...above, ...lines.map((line) => cut(margin + line, width))].slice(0, height);
}
