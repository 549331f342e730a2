import { EventEmitter } from "node:events";
import { ReconnectingLink } from "../../../client/reconnect.ts";
import { LiveRows, type RowChange } from "../../../client/rows.ts";
import type { AgentInfo } from "../../../model/agent-info.ts";
import type { Row } from "../../../model/row.ts";
import type { Env } from "../../../platform/paths.ts";
import type { AgentsView } from "../../../protocol/agents.ts";
import type { AutoPrQuestion } from "../../../protocol/pull-requests.ts";
import type { Spending } from "../../../protocol/sessions.ts";
import type { SettingsView } from "../../../protocol/settings.ts";
import type { RepositoryView } from "../../../protocol/workspaces.ts";

/** One session for as long as the app runs, so that a selection, a mark or a draft follows it and not a position. */
export interface Entry {
  readonly host: Host;
  row: Row;
  /** Set while the row only stands in for a task that the daemon has yet to accept. Resolves to whether it did. */
  starting?: Promise<boolean>;
}

/** A repository on some machine. With no `cwd`, it is the one in which the app was started. */
export interface Place {
  host: Host;
  cwd?: string;
}

interface HostEvents {
  /** `moved`: the list's order, or its set of rows, may differ. `minor`: only running text and figures do. */
  rows: [{ moved: boolean; minor: boolean }];
  /** A row that was already known has changed. */
  row: [{ entry: Entry; before: Row }];
  /** Anything but rows. */
  state: [];
  settings: [SettingsView];
  questions: [AutoPrQuestion[]];
  failure: [error: unknown];
}

const ORDERING = [
  "group",
  "status",
  "race",
  "queuedAt",
  "title",
  "agent",
  "conflicts",
  "blockedBy",
  "stackedOn",
  "inPlan",
] as const;
const URGENT = [
  "pending",
  "mode",
  "nextMode",
  "unread",
  "queued",
  "landing",
  "verify",
  "note",
  "next",
  "stage",
  "url",
  "run",
] as const;

/** What the app knows of one daemon. */
export class Host extends EventEmitter<HostEvents> {
  readonly link: ReconnectingLink;
  readonly live: LiveRows;
  /** Undefined until the daemon has answered, and null outside a repository. */
  repository: RepositoryView | null | undefined;
  settings: SettingsView | undefined;
  /** This is the one run of the app that suggests `/init` for the repository. */
  offersInit = false;
  agents: AgentsView | undefined;
  spentToday: Spending[] = [];
  /** Where /on has sent new tasks; undefined leaves that to the settings. */
  chosenOn: string | undefined;
  #midnight: Timer | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #placeholders = new Set<Entry>();
  /** Rows that arrived while tasks were starting, and may turn out to be theirs. */
  readonly #unclaimed = new Set<Entry>();

  /** `address` is `NAME` or `NAME:PATH`, and undefined for this machine. */
  constructor(
    readonly address: string | undefined,
    env: Env,
    all: boolean,
  ) {
    super();
    this.setMaxListeners(0);
    this.link = new ReconnectingLink({ env, cwd: process.cwd(), host: address, app: true });
    this.live = new LiveRows(this.link, { all });
    this.live.on("change", ({ changes, isFirstLoad }) => {
      this.#apply(changes);
      const hasSpent = changes.some(({ before, after }) => after?.costUsd && after.costUsd !== before?.costUsd);
      if (isFirstLoad || hasSpent) this.#readSpending();
    });
    this.live.on("failure", (error) => this.#report(error));
    this.link.on("repository", (repository) => this.#learn({ repository }));
    this.link.on("agents", (agents) => this.#learn({ agents }));
    this.link.on("settings", () => this.#readSettings());
    this.link.on("prQuestions", ({ questions }) => this.emit("questions", questions));
    this.link.keepWatching(() => {
      this.#readSettings();
      this.#read(this.link.call("init.offer", {}), (offersInit) => offersInit && this.#learn({ offersInit }));
      this.#read(this.link.call("workspace.repository", {}), (repository) => this.#learn({ repository }));
      this.#read(this.link.call("agent.watch", {}), (agents) => this.#learn({ agents }));
      this.#read(this.link.call("pr.questions", {}), (questions) => this.emit("questions", questions));
    });
  }

  get name(): string | undefined {
    return this.address?.split(":")[0];
  }

  get entries(): Entry[] {
    return [...this.#entries.values(), ...this.#placeholders].filter((entry) => !this.#unclaimed.has(entry));
  }

  get defaultAgent(): AgentInfo | undefined {
    return this.agents?.agents.find((agent) => agent.isDefault);
  }

  find(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  agent(id: string): AgentInfo | undefined {
    return this.agents?.agents.find((agent) => agent.id === id);
  }

  /** The entry of a row that a call returned, which may be ahead of the watch. */
  adopt(row: Row): Entry {
    if (!this.#entries.has(row.id)) this.#apply([{ before: undefined, after: row }]);
    return this.#entries.get(row.id) ?? { host: this, row };
  }

  /** Shows `placeholder` at once, and turns it into the real session when that is accepted. */
  expect(placeholder: Row, accepted: Promise<Row>): Entry {
    const entry: Entry = { host: this, row: placeholder };
    const finish = (row?: Row): boolean => {
      if (row) {
        const early = this.#entries.get(row.id);
        if (early) this.#unclaimed.delete(early);
        entry.row = early?.row ?? row;
        this.#entries.set(row.id, entry);
      }
      entry.starting = undefined;
      this.#placeholders.delete(entry);
      if (this.#placeholders.size === 0) this.#unclaimed.clear();
      this.emit("rows", { moved: true, minor: false });
      return row !== undefined;
    };
    entry.starting = accepted.then(finish, () => finish());
    this.#placeholders.add(entry);
    this.emit("rows", { moved: true, minor: false });
    return entry;
  }

  /** Returns a function that stops listening. */
  onRows(listener: () => void): () => void {
    this.on("rows", listener);
    return () => this.off("rows", listener);
  }

  #apply(changes: RowChange[]): void {
    let moved = changes.length === 0;
    let minor = true;
    for (const { before, after } of changes) {
      const entry = this.#entries.get(after?.id ?? before?.id ?? "");
      if (entry && after) {
        const old = entry.row;
        entry.row = after;
        moved ||= ORDERING.some((key) => old[key] !== after[key]);
        minor &&= URGENT.every((key) => old[key] === after[key]);
        this.emit("row", { entry, before: old });
        continue;
      }
      moved = true;
      if (after) {
        const fresh = { host: this, row: after };
        this.#entries.set(after.id, fresh);
        if (before === undefined && this.#placeholders.size > 0 && after.createdAt >= this.#firstPlaceholderAt())
          this.#unclaimed.add(fresh);
      } else if (before) this.#entries.delete(before.id);
    }
    this.emit("rows", { moved, minor: minor && !moved });
  }

  #firstPlaceholderAt(): number {
    return Math.min(...[...this.#placeholders].map((entry) => entry.row.createdAt));
  }

  #learn(facts: Partial<Pick<Host, "repository" | "agents" | "offersInit" | "settings" | "spentToday">>): void {
    Object.assign(this, facts);
    this.emit("state");
  }

  #readSpending(): void {
    const reading = this.link.call("session.spentToday", { all: this.live.isOfAll });
    this.#read(reading, (spentToday) => this.#learn({ spentToday }));
    clearTimeout(this.#midnight);
    this.#midnight = setTimeout(() => this.#readSpending(), new Date().setHours(24, 0, 1) - Date.now()).unref();
  }

  #readSettings(): void {
    this.#read(this.link.call("settings.get", {}), (settings) => {
      this.#learn({ settings });
      this.emit("settings", settings);
    });
  }

  #read<Answer>(call: Promise<Answer>, use: (answer: Answer) => void): void {
    call.then(use, (error) => this.#report(error));
  }

  /** A lost link has its own line on the screen, which it reaches a moment after its calls have failed. */
  #report(error: unknown): void {
    setTimeout(() => this.link.state.kind === "up" && this.emit("failure", error), 50);
  }
}

export const placeOf = ({ host, row }: Entry): Place => ({
  host,
  cwd: row.repo === host.repository?.repo ? undefined : row.repo,
});
