import { statSync } from "node:fs";
import { dirname } from "node:path";
import { quoted } from "../platform/shell.ts";
import { accessAt, type PathRule, type Walls } from "./reach.ts";
import { unixSocketFilter } from "./seccomp.ts";

/**
 * The shell code for a rule's mount. A hidden path, such as an ssh agent's socket, may be gone by the time of a later
 * command, and bubblewrap refuses to cover what is not there.
 */
function mountOf(
  { path, access, link, source = path }: PathRule,
  index: number,
): { check?: string; words: string; last?: string } {
  const target = quoted(path);
  if (link) return { words: `--symlink ${quoted(link)} ${target}` };
  if (access !== "none") return { words: `--${access === "write" ? "" : "ro-"}bind-try ${quoted(source)} ${target}` };
  const check = `_codiva${index}=; [ -e ${target} ] && _codiva${index}=1`;
  const ifThere = (words: string): string => `\${_codiva${index}:+${words} ${target}}`;
  return statSync(path, { throwIfNoEntry: false })?.isDirectory()
    ? { check, words: ifThere("--perms 0700 --tmpfs"), last: ifThere("--remount-ro") }
    : { check, words: ifThere("--ro-bind /dev/null") };
}

/** The Linux sandbox, as the words to put before a command. With the network on, it has the machine's own loopback. */
export function bubblewrap(program: string, { rules, network, sockets }: Walls): string[] {
  // A mount takes half a millisecond, so a path that its folder's rule closes in the same way gets none. `/dev` is made anew.
  const needsMount = ({ path, access, link }: PathRule): boolean =>
    Boolean(link) || access === "write" || path.startsWith("/dev/") || accessAt(rules, dirname(path)) !== access;
  const mounts = rules.filter(needsMount).map(mountOf);
  const command = [
    `exec ${quoted(program)} --die-with-parent --unshare-pid --cap-drop ALL`,
    network ? "" : "--unshare-net",
    sockets ? "" : "--seccomp 9",
    "--ro-bind / / --dev /dev --perms 1777 --tmpfs /dev/shm --proc /proc",
    ...mounts.map(({ words }) => words),
    ...mounts.flatMap(({ last }) => last ?? []),
    '-- "$@"',
  ].join(" ");
  const filter = [...unixSocketFilter()].map((byte) => `\\${byte.toString(8)}`).join("");
  // Bubblewrap reads the filter from a descriptor. The shell pipes it to 9, and leaves the command its own input.
  const start = sockets ? command : `exec 8<&0; printf '${filter}' | ${command} 9<&0 <&8 8<&-`;
  return ["/bin/sh", "-c", [...mounts.flatMap(({ check }) => check ?? []), start].join("\n"), "codiva-sandbox"];
}
