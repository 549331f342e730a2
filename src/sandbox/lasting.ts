// A mount over a file goes when the file is replaced, as programs do to save it. So a process that lasts gets an empty
// folder in place of each that holds a hidden file, with a mount for every other entry. Linux only.
import { existsSync, readlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { namesIn, statOf } from "../platform/files.ts";
import { accessAt, type PathRule } from "./reach.ts";

/** Of one folder's paths together. They are part of a command line, and bubblewrap slows with each mount. */
const MAX_BYTES = 16_000;

/** Programs and their settings are in dot files and folders, so in a crowded folder it is plain files that stay out. */
const rankOf = (path: string): number => (basename(path).startsWith(".") ? 0 : statOf(path)?.isFile() ? 2 : 1);

function entriesOf(folder: string, hidden: string[]): PathRule[] {
  const paths = namesIn(folder)
    .map((name) => join(folder, name))
    // A file's drafts and backups are named after it. A mount whose server is gone cannot be shown.
    .filter((path) => !hidden.some((file) => `${path}.`.startsWith(`${file}.`)) && existsSync(path));
  const ranked = Map.groupBy(paths, rankOf);
  let bytes = 0;
  return [0, 1, 2]
    .flatMap((rank) => ranked.get(rank) ?? [])
    .filter((path) => {
      bytes += Buffer.byteLength(path);
      return bytes <= MAX_BYTES;
    })
    .map((path) => ({ path, access: "read", link: statOf(path)?.isSymbolicLink() ? readlinkSync(path) : undefined }));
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
