import { printable, reportsFailure } from "../model/text.ts";

/** A command's output as a terminal would have left it, with no empty lines. */
export const outputLinesOf = (output: string): string[] =>
  output
    .split(/\r?\n/)
    .map((line) =>
      printable(line.slice(line.lastIndexOf("\r", line.length - 2) + 1))
        .replaceAll("\t", "  ")
        .trimEnd(),
    )
    .filter(Boolean);

/** A line of a stack trace that is in a runtime or a dependency. */
const FOREIGN_FRAME = /^\s*(at .*(\bnode:|node_modules\/|<anonymous>\)$)|-{3,}$)/;

/** Up to `count` lines, from the first that reports a failure. Output that names none gives its end. */
export function failingPartOf(output: string, count: number): string[] {
  const lines = outputLinesOf(output).filter((line) => !FOREIGN_FRAME.test(line));
  const first = lines.findIndex(reportsFailure);
  const start = Math.max(0, Math.min(first < 0 ? lines.length : first, lines.length - count));
  const part = lines.slice(start, start + count);
  // A count of failures and a test's name may fill a few lines, and the error's own message says more than the last.
  const message = lines.slice(start, start + 12).findIndex((line) => /^\s*\w*(Error|Exception)\b.*: /.test(line));
  return message >= count && count > 0 ? part.with(-1, lines[start + message] ?? "") : part;
}
