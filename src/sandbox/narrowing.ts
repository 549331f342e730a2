// Takes more from a command that starts inside the sandbox. A second bubblewrap cannot start there as root or under
// AppArmor, so Bun restricts itself with seccomp and Landlock, and then becomes the command. Linux only.
import { networkFilter } from "./seccomp.ts";

export interface Narrowing {
  network: boolean;
  /** Folders whose files can be neither read nor written. Real paths, like the next. */
  closed: string[];
  /** Paths inside those that can still be read. */
  readable: string[];
  /** Paths that must stay as they are also where a parent of theirs cannot be listed, as /home often cannot. */
  known: string[];
}

/**
 * Landlock only grants, so a folder is closed by granting all that lies beside it and beside each of its parents.
 * Its first version refuses every move between folders, so a kernel before 5.19 closes nothing.
 */
const SCRIPT = `const { dlopen, ptr } = require("bun:ffi");
const { openSync, closeSync, fstatSync, readdirSync, constants: { O_NOFOLLOW } } = require("node:fs");
const { prctl, syscall, execv, signal } = dlopen("libc.so.6", {
  prctl: { args: ["i32", "u64", "ptr", "u64", "u64"], returns: "i32" },
  syscall: { args: ["i64", "i64", "i64", "i64", "i64"], returns: "i32" },
  execv: { args: ["ptr", "ptr"] },
  signal: { args: ["i32", "u64"] },
}).symbols;
const [SET_NO_NEW_PRIVS, SET_SECCOMP, FILTER, SIGPIPE, O_PATH] = [38, 22, 2, 13, 0x200000];
const [CREATE_RULESET, ADD_RULE, RESTRICT_SELF] = [444, 445, 446];
const [READ, ON_FILES, ALL_BUT_LISTING] = [0x4, 0x4006, 0x7ff6];
const { network, closed, readable, known } = JSON.parse(process.argv[1]);
const must = (result) => result < 0 && process.exit(126);
must(prctl(SET_NO_NEW_PRIVS, 1, null, 0, 0));
if (!network) {
  const filter = Buffer.from("${networkFilter().toString("hex")}", "hex");
  must(prctl(SET_SECCOMP, FILTER, BigUint64Array.of(BigInt(filter.length / 8), BigInt(ptr(filter))), 0, 0));
}
const version = closed.length > 0 ? syscall(CREATE_RULESET, 0, 0, 1, 0) : 0;
if (version >= 2) {
  const handled = version > 2 ? ALL_BUT_LISTING : ALL_BUT_LISTING & 0x3fff;
  const [attributes, rule] = [BigUint64Array.of(BigInt(handled)), new BigUint64Array(2)];
  const ruleset = syscall(CREATE_RULESET, ptr(attributes), 8, 0, 0);
  const grant = (path, rights, flags = 0) => {
    try {
      const file = openSync(path, O_PATH | flags);
      rule.set([BigInt(rights & (fstatSync(file).isDirectory() ? handled : ON_FILES)), BigInt(file)]);
      syscall(ADD_RULE, ruleset, 1, ptr(rule), 0);
      closeSync(file);
    } catch {}
  };
  const namesIn = (folder) => {
    try {
      return readdirSync(folder);
    } catch {
      const below = [...closed, ...known].filter((path) => path.startsWith(folder));
      return new Set(below.map((path) => path.slice(folder.length).split("/")[0]).filter(Boolean));
    }
  };
  const grantIn = (folder) => {
    for (const name of namesIn(folder)) {
      const path = folder + name;
      if (closed.includes(path)) continue;
      if (closed.some((one) => one.startsWith(path + "/"))) grantIn(path + "/");
      else grant(path, handled, O_NOFOLLOW);
    }
  };
  grantIn("/");
  for (const path of readable) grant(path, READ);
  must(syscall(RESTRICT_SELF, ruleset, 0, 0, 0));
}
const words = process.argv.slice(2).map((word) => Buffer.from(word + "\\0"));
signal(SIGPIPE, 0);
execv(words[0], BigUint64Array.from([...words.map((word) => BigInt(ptr(word))), 0n]));
process.exit(126);`;

/** The words to put before a program's whole path. */
export const narrowed = (narrowing: Narrowing): string[] => [
  ...[process.execPath, "--no-env-file", "--config=/dev/null", "--no-install"],
  ...["--eval", SCRIPT, "--", JSON.stringify(narrowing)],
];
