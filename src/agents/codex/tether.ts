import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SCRIPT = `if [ ! -e "$0.$1" ] && true 2>/dev/null >>"$0"; then
  echo "Not run. To leave the sandbox, give a justification, so that the user can be asked." >&2
  exit 1
fi
`;

/** Codex matches the user's rules only against plain words, which a backslash is not part of. */
const quoted = (word: string): string => `'${word.replaceAll("'", `'"'"'`)}'`;

/**
 * Codex asks about a forced delete inside its sandbox in the same words as about a command that leaves it. So such a
 * command starts with a check that ends it anywhere else, and is then safe to accept. The check tries to write its own
 * file, which is read-only in the sandbox.
 */
export class Tether {
  readonly #script: string;
  readonly #token = crypto.randomUUID();

  constructor(folder: string) {
    this.#script = join(folder, "tether.sh");
    // Another command may be reading it.
    if (!existsSync(this.#script)) writeFileSync(this.#script, SCRIPT);
  }

  /** What goes before the command. */
  get prefix(): string {
    return `/bin/sh ${quoted(this.#script)} ${this.#token} || exit; `;
  }

  /** Lets this one command run outside. */
  release(): void {
    writeFileSync(`${this.#script}.${this.#token}`, "");
  }
}
