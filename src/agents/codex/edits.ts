import { resolve } from "node:path";
import { unifiedDiff } from "../diffs.ts";
import { shownPath } from "../tool-facts.ts";
import type { FileUpdateChange } from "./protocol.ts";

export interface Edit {
  /** Absolute; a move names both ends. */
  paths: string[];
  title: string;
  diff: string;
}

function editOf(paths: string[], diff: string, cwd: string): Edit {
  return { paths, title: paths.map((path) => shownPath(path, cwd)).join(", "), diff };
}

/** An item gives an added or deleted file whole, and an update as hunks with no header. */
export function editOfChanges(changes: FileUpdateChange[], cwd: string): Edit {
  const ends = ({ path, kind }: FileUpdateChange): string[] =>
    kind.type === "update" && kind.move_path ? [path, kind.move_path] : [path];
  const diffs = changes.map((change) => {
    const [from = "", to = from] = ends(change).map((path) => shownPath(path, cwd));
    if (change.kind.type === "add") return unifiedDiff(from, null, change.diff);
    if (change.kind.type === "delete") return unifiedDiff(from, change.diff, null);
    return `--- ${from}\n+++ ${to}\n${change.diff.replace(/\n*Moved to: .*$/, "\n")}`;
  });
  return editOf(changes.flatMap(ends), diffs.join(""), cwd);
}

const FILE_LINE = /^\s*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/s;

/** Reads Codex's patch format, whose hunks are those of a unified diff without line numbers. */
export function editOfPatch(patch: string, cwd: string): Edit {
  const paths: string[] = [];
  const lines: string[] = [];
  for (const line of patch.trimEnd().split("\n")) {
    const [, action, name] = FILE_LINE.exec(line) ?? [];
    if (name === undefined) {
      if (!line.startsWith("*** ")) lines.push(line);
      continue;
    }
    const path = resolve(cwd, name.trim());
    const shown = shownPath(path, cwd);
    paths.push(path);
    if (action === "Move to") lines.splice(-1, 1, `+++ ${shown}`);
    else if (action === "Add File") lines.push("--- /dev/null", `+++ ${shown}`, "@@");
    else lines.push(`--- ${shown}`, `+++ ${action === "Delete File" ? "/dev/null" : shown}`);
  }
  return editOf(paths, `${lines.join("\n")}\n`, cwd);
}
