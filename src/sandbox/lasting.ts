// A mount over a file goes when the file is replaced, as programs do to save it. So a process that lasts gets an empty
// folder in place of each that holds a hidden file, with a mount for every other entry. Linux only.
import { existsSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn, statOf } from "../platform/files.ts";
import { accessAt, type PathRule } from "./reach.ts";

/** Bubblewrap's time grows with the square of its mounts. Names that start with a dot sort first, and so always show. */
const MAX_ENTRIES = 500;

function entriesOf(folder: string, hidden: string[]): PathRule[] {
  return (
    namesIn(folder)
      .map((name) => join(folder, name))
      // A file's drafts and backups are named after it. A mount whose server is gone cannot be shown.
      .filter((path) => !hidden.some((file) => `${path}.`.startsWith(`${file}.`)) && existsSync(path))
      .sort()
      .slice(0, MAX_ENTRIES)
      .map((path) => ({ path, access: "read", link: statOf(path)?.isSymbolicLink() ? readlinkSync(path) : undefined }))
  );
}

export function forLastingProcess(rules: PathRule[]): PathRule[] {
  const files = rules
    .filter(({ path, access }) => access === "none" && statOf(path)?.isFile())
    .map(({ path }) => path)
    .filter((path) => dirname(path) !== "/" && accessAt(rules, dirname(path)) === "read");
  const folders = [...new Set(files.map((file) => dirname(file)))];
  const all = [
    ...folders.flatMap((folder) => entriesOf(folder, files)),
    ...rules,
    ...folders.map((path): PathRule => ({ path, access: "none" })),
  ];
  return [...new Map(all.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);
}
