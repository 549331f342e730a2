const NAMED: Record<string, string> = {
  enter: "\r",
  tab: "\t",
  "shift+tab": "\x1b[Z",
  "shift+enter": "\x1b[13;2u",
  // Unambiguous, unlike a bare ESC byte, which would merge with a key that follows at once.
  escape: "\x1b[27u",
  esc: "\x1b[27u",
  space: " ",
  backspace: "\x7f",
  delete: "\x1b[3~",
  pageup: "\x1b[5~",
  pagedown: "\x1b[6~",
  f1: "\x1bOP",
};
const CURSOR: Record<string, string> = { up: "A", down: "B", right: "C", left: "D", end: "F", home: "H" };
const MODIFIERS: Record<string, number> = { shift: 1, alt: 2, ctrl: 4 };

/** The bytes that a terminal sends for a key such as "y", "enter", "ctrl+c", "alt+enter" or "shift+up". */
export function keyBytes(key: string): string {
  if ([...key].length === 1) return key;
  const name = key.toLowerCase();
  if (NAMED[name]) return NAMED[name];
  const modifiers = name.split("+");
  const base = modifiers.pop() ?? "";
  const mask = modifiers.reduce((sum, modifier) => sum + (MODIFIERS[modifier] ?? 0), 0);
  if (CURSOR[base]) return `\x1b[${mask ? `1;${mask + 1}` : ""}${CURSOR[base]}`;
  if (mask === MODIFIERS.alt) return `\x1b${keyBytes(base)}`;
  if (mask === MODIFIERS.ctrl && /^[a-z]$/.test(base)) return String.fromCharCode(base.charCodeAt(0) - 96);
  const plain = NAMED[base] ?? base;
  if (mask && plain.length === 1) return `\x1b[${plain.charCodeAt(0)};${mask + 1}u`;
  throw new Error(`Unknown key: ${key}`);
}
