import { screenWords } from "../../i18n/tui/screens.ts";
import type { Settings } from "../../model/settings.ts";
import { readSettings } from "../../platform/config/source.ts";
import { copyOnMac } from "../../platform/desktop.ts";
import { type Env, pathsOf } from "../../platform/paths.ts";
import type { CommandName } from "./commands/table.ts";
import { COMMANDS } from "./commands/table.ts";
import { AppError, explain, Flashes } from "./flashes.ts";
import { Fleet } from "./fleet/fleet.ts";
import type { Entry, Host } from "./fleet/host.ts";
import { Drafts } from "./input/drafts.ts";
import { Letters } from "./letters.ts";
import { Modals } from "./modals.ts";
import type { Content } from "./terminal/display.ts";
import { Display } from "./terminal/display.ts";
import { copyThroughTmux } from "./terminal/notify.ts";
import type { Level, List, Screen } from "./view.ts";

/** One run of a command. */
export interface Call {
  app: App;
  /** The open session, else the selected row. */
  entry: Entry | undefined;
  /** The marked rows, else `entry` alone. */
  entries: Entry[];
  /** A session is open, so the command is about it and not about new tasks. */
  isOpen: boolean;
  args: string;
}

/** What it returns, if anything, is shown as the outcome. */
export type Handler = (call: Call) => unknown;

interface RunOptions {
  args?: string;
  /** In place of the open session or the selection. */
  entry?: Entry;
  onError?: (error: unknown) => void;
}

/** The screens and commands, which are built on the app. app.ts supplies them. */
export interface Parts {
  frame(app: App): Content & { holdKeys(): () => void };
  list(app: App): List;
  follow(app: App, host: Host): void;
  detail(): Promise<new (app: App, entry: Entry) => Screen>;
  handlers(): Promise<Record<CommandName, Handler>>;
}

/** The parts of the running app, and the few things that any of them may ask of it. */
export class App {
  /** Those of this machine, also when the daemon is on another. */
  settings: Settings;
  /** A newer version, once the check has found one. */
  update: string | undefined;
  keyProblems: string[] = [];
  lastKeyAt = Date.now();
  readonly display: Display;
  readonly fleet: Fleet;
  readonly list: List;
  readonly drafts = new Drafts();
  readonly flashes = new Flashes(() => this.render());
  readonly modals = new Modals(this);
  readonly letters: Letters = new Letters(this);
  readonly #frame: ReturnType<Parts["frame"]>;
  readonly #above: Screen[] = [];

  constructor(
    readonly env: Env,
    address: string | undefined,
    readonly exit: (code?: number) => void,
    private readonly parts: Parts,
  ) {
    this.settings = readSettings(pathsOf(env).config);
    this.#frame = parts.frame(this);
    this.display = new Display(this.#frame, this.settings.mouse);
    this.fleet = new Fleet(address, env, (host) => parts.follow(this, host));
    this.list = parts.list(this);
  }

  get screen(): Screen {
    return this.#above.at(-1) ?? this.list;
  }

  push(screen: Screen): void {
    this.#above.push(screen);
    this.render();
  }

  /** Leaves that screen and any over it; by default, all but the list. */
  leave(screen: Screen | undefined = this.#above[0]): void {
    const index = screen ? this.#above.indexOf(screen) : -1;
    if (index >= 0) for (const left of this.#above.splice(index)) left.dispose?.();
    this.screen.onReturn?.();
    this.render();
  }

  /** Shows a session's detail screen, over the list. */
  open(entry: Entry): void {
    if (entry.starting) {
      this.attempt(entry.starting.then((accepted) => accepted && this.list.entry === entry && this.open(entry)));
      return;
    }
    this.load(this.parts.detail(), (DetailScreen) => {
      this.leave();
      this.list.select(entry);
      // Whoever comes back from a session goes on typing, so the input must be what takes it.
      this.list.focusInput();
      this.push(new DetailScreen(this, entry));
    });
  }

  /** Resolves when the command is over, and has shown its outcome or why it failed. */
  run(name: CommandName, { args = "", entry, onError }: RunOptions = {}): Promise<void> {
    const { only, immediate } = COMMANDS[name];
    const isOpen = this.screen !== this.list;
    const target = entry ?? this.screen.entry;
    const marked = isOpen || entry ? [] : this.list.rows.marked;
    const entries = marked.length > 0 ? marked : target ? [target] : [];
    this.flashes.clear();
    const over = Promise.withResolvers<void>();
    this.load(this.parts.handlers(), async (handlers) => {
      try {
        if (only && isOpen) throw new AppError(screenWords().onlyInList(name));
        if (target?.starting && !immediate) await target.starting;
        const outcome = await handlers[name]({ app: this, entry: target, entries, isOpen, args });
        if (typeof outcome === "string") this.flash(outcome);
      } catch (error) {
        onError ? onError(error) : this.fail(error);
      } finally {
        over.resolve();
      }
    });
    return over.promise;
  }

  /** Uses code that is loaded on demand. Keys typed meanwhile wait, so that they reach what it opens. */
  load<Module>(module: Promise<Module>, use: (module: Module) => unknown): void {
    const release = this.#frame.holdKeys();
    const used = module.then((loaded) => ({ work: use(loaded) })).finally(release);
    this.attempt(used.then(({ work }) => work));
  }

  /** Lets work run on, and shows why if it fails. */
  attempt(work: Promise<unknown>): void {
    work.then(
      () => this.render(),
      (error) => this.fail(error),
    );
  }

  markRead({ host, row }: Entry): void {
    // A failure only leaves the row unread, which is not worth a message.
    if (row.unread && host.live.reachable) host.link.call("session.markRead", { id: row.id }).catch(() => {});
  }

  copy(text: string): void {
    this.display.terminal.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
    if (this.env.TMUX) this.attempt(copyThroughTmux(this.env, text));
    this.attempt(copyOnMac(text, this.env));
    this.flash(screenWords().copied);
  }

  flash(text: string, level: Level = "info"): void {
    // The first letters of a stray word may have run commands, whose refusals would hide why the text went nowhere.
    if (!this.letters.isStraying) this.flashes.show(text, level);
  }

  fail(error: unknown): void {
    this.flash(explain(error), "error");
  }

  render(): void {
    this.display.requestRender();
  }
}
