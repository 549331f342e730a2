import { Terminal as Emulator } from "@xterm/headless";
import { keyBytes } from "./keys.ts";
import { PATIENCE_MS } from "./until.ts";

export type Sight = string | RegExp | ((screen: string) => boolean);

export interface TerminalOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  cols?: number;
  rows?: number;
}

function shows(screen: string, sight: Sight): boolean {
  if (typeof sight === "function") return sight(screen);
  return typeof sight === "string" ? screen.includes(sight) : screen.search(sight) >= 0;
}

/** A program on a real pseudo-terminal, with an emulated screen of what it draws. Positions count from 0. */
export class Terminal {
  readonly process: Bun.Subprocess;
  /** For cell colours, the cursor and terminal modes. */
  readonly emulator: Emulator;
  readonly startedAt = performance.now();
  readonly #output: Buffer[] = [];
  readonly #watchers = new Set<(arrivedAt: number) => void>();
  /** The emulator drops a character such as "…" whose bytes arrive in two reads. */
  readonly #decoder = new TextDecoder();
  #closed = false;

  constructor(argv: string[], { cwd, env, cols = 120, rows = 40 }: TerminalOptions) {
    this.emulator = new Emulator({ cols, rows, allowProposedApi: true });
    this.emulator.onData((answer) => this.type(answer));
    this.process = Bun.spawn(argv, {
      cwd,
      env: { TERM: "xterm-256color", COLORTERM: "truecolor", ...env },
      terminal: {
        cols,
        rows,
        data: (_terminal, bytes) => this.#receive(Buffer.from(bytes)),
        exit: () =>
          this.emulator.write("", () => {
            this.#closed = true;
            this.#notify(performance.now());
          }),
      },
    });
  }

  get exited(): Promise<number> {
    return this.process.exited;
  }

  lines(): string[] {
    const buffer = this.emulator.buffer.active;
    return Array.from(
      { length: this.emulator.rows },
      (_, y) => buffer.getLine(buffer.baseY + y)?.translateToString(true) ?? "",
    );
  }

  screen(): string {
    return this.lines().join("\n");
  }

  /** Everything that the program has written, escapes included. */
  raw(): string {
    return Buffer.concat(this.#output).toString();
  }

  type(text: string): void {
    if (!this.#closed && !this.process.terminal?.closed) this.process.terminal?.write(text);
  }

  paste(text: string): void {
    this.type(`\x1b[200~${text}\x1b[201~`);
  }

  press(...keys: string[]): void {
    for (const key of keys) this.type(keyBytes(key));
  }

  /** Types the text and presses Enter, as fast as a terminal can. */
  async submit(text: string): Promise<void> {
    if (text.includes("\n")) this.paste(text);
    else this.type(text);
    this.press("enter");
  }

  /** Submits a slash command. With `confirm`, waits for its question (those words, or a new "?") and answers "y". */
  async command(text: string, { confirm }: { confirm?: true | Sight } = {}): Promise<void> {
    const before = new Set(this.lines());
    await this.submit(text);
    if (!confirm) return;
    const asks = () => this.lines().some((line) => /\S[?？]/.test(line) && !before.has(line));
    await this.sees(confirm === true ? asks : confirm);
    this.press("y");
  }

  /** Resolves with the time at which the awaited output arrived. A failure prints the screen. */
  sees(sight: Sight): Promise<number> {
    return this.#waitFor((screen) => shows(screen, sight), `see ${sight}`);
  }

  /** Waits for something to leave the screen. */
  seesNo(sight: Sight): Promise<number> {
    return this.#waitFor((screen) => !shows(screen, sight), `stop seeing ${sight}`);
  }

  /** The cell at which `text` first shows. */
  find(text: string): { x: number; y: number } {
    for (const [y, line] of this.lines().entries()) {
      if (line.includes(text)) return { x: Bun.stringWidth(line.slice(0, line.indexOf(text))), y };
    }
    throw new Error(`"${text}" is not on the screen:\n${this.screen()}`);
  }

  mouse(action: "down" | "up" | "drag" | "wheelUp" | "wheelDown", { x, y }: { x: number; y: number }): void {
    const button = { down: 0, up: 0, drag: 32, wheelUp: 64, wheelDown: 65 }[action];
    this.type(`\x1b[<${button};${x + 1};${y + 1}${action === "up" ? "m" : "M"}`);
  }

  click(target: string | { x: number; y: number }): void {
    const cell = typeof target === "string" ? this.find(target) : target;
    this.mouse("down", cell);
    this.mouse("up", cell);
  }

  resize(cols: number, rows: number): void {
    this.emulator.resize(cols, rows);
    this.process.terminal?.resize(cols, rows);
  }

  kill(signal: NodeJS.Signals = "SIGKILL"): Promise<number> {
    this.process.kill(signal);
    return this.exited;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.kill();
    this.process.terminal?.close();
  }

  #receive(bytes: Buffer): void {
    // Stamped on arrival, so that the emulator's own time is not charged to the program.
    const arrivedAt = performance.now();
    this.#output.push(bytes);
    this.emulator.write(this.#decoder.decode(bytes, { stream: true }), () => this.#notify(arrivedAt));
  }

  #notify(arrivedAt: number): void {
    // A terminal shows nothing of a synchronized frame until its end.
    if (this.emulator.modes.synchronizedOutputMode && !this.#closed) return;
    for (const watcher of this.#watchers) watcher(arrivedAt);
  }

  async #waitFor(holds: (screen: string) => boolean, wish: string): Promise<number> {
    const { promise, resolve, reject } = Promise.withResolvers<number>();
    const error = new Error();
    const fail = (cause: string) => {
      error.message = `Expected to ${wish}, but ${cause}:\n${this.screen().trimEnd()}`;
      reject(error);
    };
    const watcher = (arrivedAt: number) => {
      if (holds(this.screen())) resolve(arrivedAt);
      else if (this.#closed) fail("the program ended");
    };
    const timer = setTimeout(fail, PATIENCE_MS, "time ran out");
    this.#watchers.add(watcher);
    this.#notify(performance.now());
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      this.#watchers.delete(watcher);
    }
  }
}
