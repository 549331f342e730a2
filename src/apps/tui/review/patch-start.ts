import { clip } from "../../../model/text.ts";
import type { Link } from "../../../protocol/contract.ts";
import type { ChangedFile } from "../../../protocol/review.ts";
import { shownPath } from "../../../view/results.ts";
import { diffLines } from "../code/diff.ts";
import { codeAppearance } from "../code/highlight.ts";
import { rule } from "../lines.ts";
import { theme } from "../theme.ts";

/** A session's changed files, and the start of its diff, for the screens that show it beside other things. */
export interface PatchStart {
  files: ChangedFile[];
  patches: { path: string; text: string }[];
}

export const NO_CHANGES: PatchStart = { files: [], patches: [] };

const MOST_LINES = 60;
const MOST_FILES = 8;
const SIGNS = { hunk: "", context: " ", added: "+", removed: "-", no_newline: "\\" };

export async function readPatchStart(link: Link, id: string): Promise<PatchStart> {
  const { from, to, files } = await link.call("review.changes", { id });
  const patches: PatchStart["patches"] = [];
  const texts = files.filter(({ kind, generated }) => kind === "text" && !generated);
  let limit = MOST_LINES;
  for (const { path, oldPath } of texts.slice(0, MOST_FILES)) {
    if (limit <= 0) break;
    const { lines } = await link.call("review.file", { id, from, to, path, oldPath, offset: 0, limit });
    limit -= lines.length;
    const text = lines.slice(1).map(({ kind, text }) => SIGNS[kind] + clip(text, 300));
    if (text.length > 0) patches.push({ path: shownPath(path), text: text.join("\n") });
  }
  return { files, patches };
}

const drawn = new WeakMap<PatchStart, { key: string; files: string[][] }>();

/** Each file has a heading, which shows only if some of its lines fit under it. */
export function patchStartLines(changes: PatchStart, width: number, height = Number.POSITIVE_INFINITY): string[] {
  const key = `${width} ${codeAppearance()}`;
  let kept = drawn.get(changes);
  if (kept?.key !== key) {
    const files = changes.patches.map(({ path, text }) => [
      rule(width, theme.bold(path)),
      ...diffLines(text, width, path),
    ]);
    kept = { key, files };
    drawn.set(changes, kept);
  }
  const lines: string[] = [];
  for (const file of kept.files) if (height - lines.length > 2) lines.push(...file);
  return lines.slice(0, height);
}
