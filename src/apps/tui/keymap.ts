import { decodePrintableKey, type KeyId, matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import type { Settings } from "../../model/settings.ts";
import { printableLine } from "../../model/text.ts";

export interface Hint {
  key: string;
  label: string;
}

export interface KeyWords<Action extends string> {
  title: string;
  /** A word or two for the hint line, and a phrase for the help. */
  actions: Record<Action, readonly [hint: string, help: string]>;
}

let rebound: Settings["keys"] = {};

/** Applies the `keys` setting, whose names are `scope.action`. */
export function rebind(keys: Settings["keys"]): void {
  rebound = keys;
}

/** The character that a key types, if any. An input method's full-width letters and space count as the plain ones. */
export function characterOf(data: string): string | undefined {
  const text = decodePrintableKey(data) ?? data;
  return text.length === 1 && text >= " " && text !== "\x7f" ? text.normalize("NFKC") : undefined;
}

/** A visible character, or a paste: a sign that the user means to write. */
export const startsText = (data: string): boolean => data.startsWith("\x1b[200~") || Boolean(characterOf(data)?.trim());

/** One visible character, sent as itself. Of the named keys, only one such as "shift+a" arrives so. */
export const isPlainText = (data: string): boolean =>
  data.length === 1 && data > " " && data !== "\x7f" && data !== "\u3000";

function isKey(data: string, key: string): boolean {
  if (key.length === 1) return characterOf(data) === key;
  if (isPlainText(data)) return key.toLowerCase() === `shift+${data.toLowerCase()}` && matchesKey(data, key as KeyId);
  // A terminal with no extended keys sends a line feed for Ctrl+J, which the library also takes for Enter.
  if (data === "\n") return key.toLowerCase() === "ctrl+j";
  return (key === "space" && characterOf(data) === " ") || matchesKey(data, key as KeyId);
}

const NAMES: Record<string, string> = {
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
  escape: "Esc",
  pageup: "PgUp",
  pagedown: "PgDn",
};

export const nameOfKey = (key: string): string =>
  key.length === 1
    ? printableLine(key)
    : printableLine(key).replace(
        /[^+]+/g,
        (part) => NAMES[part.toLowerCase()] ?? part[0]?.toUpperCase() + part.slice(1),
      );

/** The keys of one part of the app. The same table matches keys, and feeds the hints, the help and the manual. */
export class KeyTable<Action extends string = string> {
  readonly actions: Action[];

  /** A key is one character, with its case, or a name such as "enter", "pageUp" or "ctrl+r". */
  constructor(
    readonly scope: string,
    readonly defaults: Record<Action, readonly string[]>,
    readonly words: () => KeyWords<NoInfer<Action>>,
  ) {
    this.actions = Object.keys(defaults) as Action[];
  }

  keysOf(action: Action): readonly string[] {
    const keys = rebound[`${this.scope}.${action}`] ?? this.defaults[action];
    return typeof keys === "string" ? [keys] : keys;
  }

  /** A key that the user bound wins over another action's default. */
  actionOf(data: string): Action | undefined {
    const matching = this.actions.filter((action) => this.keysOf(action).some((key) => isKey(data, key)));
    return matching.find((action) => `${this.scope}.${action}` in rebound) ?? matching[0];
  }

  /** The action's first key, as a person reads it. */
  nameOf(action: Action): string {
    return nameOfKey(this.keysOf(action)[0] ?? "");
  }

  hints(...actions: (Action | false | null | undefined)[]): Hint[] {
    return actions
      .flatMap((action) => (action ? { key: this.nameOf(action), label: this.words().actions[action][0] } : []))
      .filter(({ key }) => key);
  }
}
