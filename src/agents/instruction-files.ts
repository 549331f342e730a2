import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";

const SHARED_NAMES = ["AGENTS.md", "CLAUDE.md"];
const MAX_FILE_BYTES = 256 * 1024;

/** The instruction files that an agent loads by itself. */
export interface OwnFiles {
  names: string[];
  /** It stops at the first of them that a folder has. */
  firstOnly?: boolean;
}

/** A link that leads out of the worktree is not followed, since it could name any private file. */
function readWithin(root: string, path: string): string {
  try {
    const real = realpathSync(path);
    const stats = statSync(real);
    if (!real.startsWith(realpathSync(root) + sep) || !stats.isFile()) return "";
    if (stats.size > MAX_FILE_BYTES) return `Read ${path} before you start. It is too long to quote here.`;
    return new TextDecoder().decode(readFileSync(real)).trim();
  } catch {
    return "";
  }
}

/** The repository's instructions that the agent would miss, from the worktree's root down to `cwd`. */
export function repositoryInstructions(worktree: string, cwd: string, own: OwnFiles): string {
  const parts = relative(worktree, cwd).split(sep).filter(Boolean);
  const seen = new Set([""]);
  const sections: string[] = [];
  for (let depth = 0; depth <= parts.length; depth++) {
    const folder = join(...parts.slice(0, depth));
    const read = (name: string): string => readWithin(worktree, join(worktree, folder, name));
    const loaded = own.names.map(read).filter(Boolean);
    for (const text of own.firstOnly ? loaded.slice(0, 1) : loaded) seen.add(text);
    for (const name of SHARED_NAMES) {
      const text = read(name);
      if (!seen.has(text)) sections.push(`Instructions from this repository's ${join(folder, name)}:\n\n${text}`);
      seen.add(text);
    }
  }
  return sections.join("\n\n");
}
