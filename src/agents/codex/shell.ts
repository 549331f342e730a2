import { parse } from "shell-quote";

const CONFINING_PREFIX = "true; ";

/**
 * Codex runs a command outside its sandbox, unasked, if the user's rules allow each part of it. One more part that no
 * rule covers keeps it inside, and leaves the rules that forbid in force. A patch is recognised by its first word.
 */
export const confined = (command: string): string =>
  /^\s*(cd \S+ && )?apply_?patch\b/.test(command) ? command : CONFINING_PREFIX + command;

/** The command as the model wrote it, without the `bash -lc` that Codex puts around it. */
export function bareCommand(wrapped: string): string {
  if (!/^(\/usr(\/local)?|\/opt\/homebrew)?\/bin\/(ba|z|da)?sh -l?c /.test(wrapped)) return wrapped;
  const [, , script, ...more] = parse(wrapped, (name) => `$${name}`);
  if (typeof script !== "string" || more.length > 0) return wrapped;
  return script.startsWith(CONFINING_PREFIX) ? script.slice(CONFINING_PREFIX.length) : script;
}
