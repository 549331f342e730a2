import { parse } from "shell-quote";

const CONFINING_PREFIX = "true; ";

/**
 * Codex runs a command outside its sandbox, unasked, if the user's rules allow each part of it. One more part that no
 * rule covers keeps it inside, and leaves the rules that forbid in force. A patch is recognised by its first word.
 */
export const confined = (command: string, prefix = CONFINING_PREFIX): string =>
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
