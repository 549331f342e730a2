import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "shell-quote";

const CONFINING_PREFIX = "true; ";

/**
 * Codex runs a command outside its sandbox, unasked, if the user's rules allow each part of it. One more part that no
 * rule covers keeps it inside, and leaves the rules that forbid in force. A patch is recognised by its first word.
 */
export const keptInSandbox = (command: string, prefix = CONFINING_PREFIX): string =>
  /^\s*(cd \S+ && )?apply_?patch\b/.test(command) ? command : prefix + command;

/** What a real shell is given, if that is all that Codex runs. */
export function scriptOf(wrapped: string): string | undefined {
  if (!/^(\/usr(\/local)?|\/opt\/homebrew)?\/bin\/(ba|z|da)?sh -l?c /.test(wrapped)) return undefined;
  const [, , script, ...more] = parse(wrapped, (name) => `$${name}`);
  return typeof script === "string" && more.length === 0 ? script : undefined;
}

/** The command as the model wrote it, without the `bash -lc` that Codex puts around it. */
export function bareCommand(wrapped: string, prefix = CONFINING_PREFIX): string {
  const script = scriptOf(wrapped);
  return script?.startsWith(prefix) ? script.slice(prefix.length) : (script ?? wrapped);
}

/** Codex matches the user's rules only against plain words, which a backslash is not part of. */
const quoted = (word: string): string => `'${word.replaceAll("'", `'"'"'`)}'`;

const NOT_RUN = "Not run. To leave the sandbox, give a justification, so that the user can be asked.";

/**
 * A script that a command reads first. Codex asks about a forced delete inside its sandbox in the same words as about
 * a command that leaves it, so the script ends the command anywhere but inside, where its own file is read-only.
 * And a command that Codex lets out still cannot see the denied folders, its worktree among them, so once the user has
 * allowed that, the script hands the command to the relay.
 * No hook sees what Codex types into a running command, so where commands ask, the script also closes its input.
 */
export class Prelude {
  readonly #script: string;

  constructor(folder: string, { sandboxed, takesInput }: { sandboxed: boolean; takesInput: boolean }) {
    this.#script = join(folder, `${crypto.randomUUID()}.sh`);
    const check = `if true 2>/dev/null >>${quoted(this.#script)}; then echo "${NOT_RUN}" >&2; exit 1; fi\n`;
    writeFileSync(this.#script, `${sandboxed ? check : ""}${takesInput ? "" : "exec </dev/null\n"}`);
  }

  /** What goes before the command. */
  get prefix(): string {
    return `. ${quoted(this.#script)}; `;
  }

  /** Has these words run in place of the command. */
  replaceWith(words: string[]): void {
    writeFileSync(this.#script, `exec ${words.map(quoted).join(" ")}\n`);
  }
}
