import { notice } from "../../i18n/errors.ts";
import { withoutCommitMessage } from "../../model/commit-message.ts";
import type { AgentEvent, ToolEvent } from "../../model/events.ts";
import type { LogEntry, TextEntry, ToolEntry } from "../../model/log.ts";
import { cutLongText } from "../../model/long-text.ts";
import type { Notice } from "../../model/notice.ts";
import type { Session } from "../../model/session.ts";
import { clip, endsInOffer, firstLine, titleOf } from "../../model/text.ts";
import type { Records } from "../../platform/database/records.ts";
import type { Emitter } from "../../platform/emitter.ts";
import { background } from "../../platform/faults.ts";
import type { AgentNews } from "../accounts/news.ts";
import type { Core } from "../sessions/index.ts";
import { previewOf } from "../sessions/logs.ts";

type Stored<Content> = Content & Pick<LogEntry, "seq" | "at">;

export interface TurnEvents {
  /** `body` is the tool's whole output. */
  toolEnded: [session: Session, tool: ToolEntry];
}

export interface TranscriptUses extends Core<"sessions" | "logs"> {
  agentNews: AgentNews;
  /** By session and a hash of the notice. */
  noticesGiven: Records<true>;
  events: Emitter<TurnEvents>;
}

/** The plan and the model go into the session's row, which every client is sent, so they are bounded. */
const PLAN_ITEMS = 200;
const ROW_TEXT_LENGTH = 1000;
const ACTIVITY_LENGTH = 160;
const TAIL_LENGTH = 1000;
const TITLE_LENGTH = 256 * 1024;

/** All logs are written in one transaction, so a value that the store refused would hold up every session's. */
const bounded = (text: unknown): string => clip(String(text ?? ""), TITLE_LENGTH);

/** Emphasis and closing quotes may follow a question mark. */
const lastSignOf = (text: string): string | undefined =>
  text
    .slice(-8)
    .replace(/[*_"'”’」』)）]+$/, "")
    .at(-1);

/** Writes down what one agent process says: text and tools in the log, and its title, plan and usage in the session. */
export class Transcript {
  #open: Stored<TextEntry> | null = null;
  readonly #tools = new Map<string, Stored<ToolEntry>>();
  /** The start of the line that is being said. */
  #line = "";
  #lineEnded = true;
  /** The last visible character of the turn, if it was part of a message. */
  #lastSaid = "";
  /** The text of the latest message, or of its last entry if it is long. */
  #closing = "";
  #overage = false;
  /** One read of a busy agent's output holds several deltas, which are written as one. */
  #gathered: { kind: TextEntry["kind"]; delta: string } | null = null;

  constructor(
    private readonly uses: TranscriptUses,
    private readonly id: string,
  ) {}

  /** Whether the turn's last message ends in a question mark, or has only its commit message after one. */
  get endsInQuestion(): boolean {
    const last = /[`~]/.test(this.#lastSaid) ? lastSignOf(withoutCommitMessage(this.#closing)) : this.#lastSaid;
    return last === "?" || last === "？";
  }

  get endsInOffer(): boolean {
    return this.endsInQuestion && endsInOffer(withoutCommitMessage(this.#closing));
  }

  record(event: AgentEvent): void {
    const { sessions, logs, agentNews } = this.uses;
    const { id } = this;
    if (event.type !== "text" && event.type !== "thinking") this.#writeGathered();
    switch (event.type) {
      case "text":
      case "thinking":
        this.#gather(event.type === "text" ? "assistant" : "thinking", event.delta);
        break;
      case "message_end":
      case "retry":
        this.#endMessage();
        break;
      case "turn_started":
        this.beginTurn();
        break;
      case "tool":
        this.#tool(event);
        break;
      case "notice":
        if (!event.once || this.#isNew(event.notice)) logs.notice(id, event.notice, { level: event.level });
        break;
      case "limits":
        agentNews.mergeUsage(sessions.get(id).agent, event.windows, event.plan, event.overage);
        if (event.overage && !this.#overage)
          logs.notice(id, notice("paidOverage", { agent: sessions.get(id).agent }), { level: "warning" });
        this.#overage = event.overage ?? this.#overage;
        break;
      case "commands":
        agentNews.setCommands(sessions.get(id).agent, sessions.get(id).repo, event.commands);
        break;
      case "title":
        sessions.dispatch(id, { type: "title", title: titleOf(event.title) });
        break;
      case "model":
        sessions.dispatch(id, { type: "model", model: firstLine(event.model, ROW_TEXT_LENGTH) });
        break;
      case "plan": {
        const items = event.items
          .slice(0, PLAN_ITEMS)
          .map(({ text, state }) => ({ text: clip(text, ROW_TEXT_LENGTH), state }));
        sessions.dispatch(id, { type: "plan", items });
        break;
      }
      case "usage":
        sessions.dispatch(id, event);
        break;
      case "result":
        // A background task outlives a turn that ended well.
        if (event.outcome !== "cancelled" && sessions.get(id).tasks.length > 0) this.#endMessage();
        else this.cancelTools();
        break;
      case "failure":
      case "closed":
        this.cancelTools();
    }
  }

  #isNew(words: Notice): boolean {
    const key = Bun.hash(JSON.stringify(words)).toString(36);
    if (this.uses.noticesGiven.get(this.id, key)) return false;
    this.uses.noticesGiven.put(this.id, key, true);
    return true;
  }

  /** A delta that opens an entry is written at once, so that the entry has its place before whatever is logged next. */
  #gather(kind: TextEntry["kind"], delta: string): void {
    if (this.#open?.kind !== kind) {
      this.#writeGathered();
      this.#text(kind, delta);
    } else if (this.#gathered) this.#gathered.delta += delta;
    else {
      this.#gathered = { kind, delta };
      background(Promise.resolve().then(() => this.#writeGathered()));
    }
  }

  #writeGathered(): void {
    const gathered = this.#gathered;
    this.#gathered = null;
    if (gathered) this.#text(gathered.kind, gathered.delta);
  }

  #text(kind: TextEntry["kind"], delta: string): void {
    if (this.#open?.kind !== kind) {
      if (!delta.trim()) return;
      this.#endMessage();
    }
    const { logs } = this.uses;
    let entry = this.#open ?? (logs.append(this.id, { kind, text: "" }) as Stored<TextEntry>);
    let text = entry.text + delta;
    for (let cut = cutLongText(text, entry.fence); cut; cut = cutLongText(text, entry.fence)) {
      logs.put(this.id, { ...entry, text: text.slice(0, cut.at) });
      text = text.slice(cut.at);
      entry = logs.append(this.id, { kind, text: "", continued: true, fence: cut.fence }) as Stored<TextEntry>;
    }
    this.#open = { ...entry, text };
    logs.put(this.id, this.#open);
    if (kind !== "assistant") return;
    this.#closing = text;
    this.#say(delta);
  }

  #endMessage(): void {
    this.#writeGathered();
    this.#open = null;
    this.#lineEnded = true;
  }

  #tool(event: ToolEvent): void {
    const { logs, sessions, events } = this.uses;
    const known = this.#tools.get(event.id);
    const state = event.state ?? known?.state ?? "running";
    const failed = state === "failed" || state === "denied";
    // An edit shows as its diff, unless it did not happen: then the reason matters more.
    const isDiff = !(failed && event.output) && (event.diff !== undefined || known?.isDiff);
    const body = isDiff ? event.diff : event.output;
    const content: ToolEntry = {
      kind: "tool",
      name: bounded(event.name ?? known?.name),
      category: event.category ?? known?.category ?? "other",
      title: bounded(event.title ?? known?.title),
      state,
      ...(body === undefined ? { body: known?.body ?? "", size: known?.size ?? 0 } : previewOf(body)),
      isDiff: isDiff || undefined,
      tail: state === "running" && !isDiff ? (body?.slice(-TAIL_LENGTH) ?? known?.tail) : undefined,
    };
    const entry = known
      ? { ...content, seq: known.seq, at: known.at }
      : (logs.append(this.id, content, body) as Stored<ToolEntry>);
    if (known) logs.put(this.id, entry, body);
    else {
      this.#endMessage();
      this.#lastSaid = "";
    }
    this.#tools.set(event.id, entry);
    if (entry.title !== known?.title)
      sessions.setActivity(this.id, firstLine(entry.title || entry.name, ACTIVITY_LENGTH));
    if (state !== "running" && state !== known?.state) {
      const whole = body ?? (entry.size > entry.body.length ? logs.body(this.id, entry.seq) : entry.body);
      events.emit("toolEnded", sessions.get(this.id), { ...entry, body: whole });
      // Kept for late updates, but not for ever: a turn can run for hours.
      if (this.#tools.size > 64) this.#forgetEndedTools();
    }
  }

  beginTurn(): void {
    this.#endMessage();
    this.#lastSaid = "";
  }

  /** A call that started a server has done its job, though its process runs on. */
  leaveRunning(ids: string[]): void {
    for (const id of ids) if (this.#tools.get(id)?.state === "running") this.#tool({ type: "tool", id, state: "done" });
  }

  /** No tool call may show as running once nothing runs. */
  cancelTools(): void {
    this.#endMessage();
    for (const [id, tool] of this.#tools)
      if (tool.state === "running") this.#tool({ type: "tool", id, state: "cancelled" });
  }

  #forgetEndedTools(): void {
    for (const [id, tool] of [...this.#tools].slice(0, -16)) if (tool.state !== "running") this.#tools.delete(id);
  }

  #say(delta: string): void {
    const said = delta.trimEnd();
    if (said) {
      this.#lastSaid = lastSignOf(said) ?? this.#lastSaid;
      const lineStart = said.lastIndexOf("\n") + 1;
      const goesOn = lineStart === 0 && !this.#lineEnded;
      if (!goesOn) this.#line = "";
      if (this.#line.length < ACTIVITY_LENGTH) this.#line += delta.slice(lineStart, lineStart + ACTIVITY_LENGTH);
      const activity = firstLine(this.#line.replace(/^\s*(#+|[-*>]|`{3,}\S*)(\s+|$)|\*\*|`/g, ""), ACTIVITY_LENGTH);
      if (activity) this.uses.sessions.setActivity(this.id, activity);
      this.#lineEnded = false;
    } else if (!this.#lineEnded && this.#line.length < ACTIVITY_LENGTH) this.#line += " ";
    if (delta.includes("\n", said.length)) this.#lineEnded = true;
  }
}
