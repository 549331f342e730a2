import { logWords } from "../../../i18n/tui/log.ts";
import type { LogEntry, TextEntry } from "../../../model/log.ts";
import { codeAppearance } from "../code/highlight.ts";
import { Lru } from "../scroll/lru.ts";
import type { Blocks } from "../scroll/viewport.ts";
import { theme } from "../theme.ts";
import type { Bodies, BodyEntry, LogEntries } from "./entries.ts";
import { bodyLines, type Head, headOf, runningTimeOf } from "./entry-lines.ts";
import { MarkdownText } from "./markdown.ts";

// A block is an entry's head, or one slice of one part of its open body. Its key packs the three numbers in order.
const SLICES = 512;
const ENTRY = 2 ** 24;

export const headKey = (seq: number): number => seq * ENTRY;
export const sliceKey = (seq: number, part: number, slice: number): number =>
  headKey(seq) + (part + 1) * SLICES + slice;
export const seqOf = (key: number): number => Math.floor(key / ENTRY);
/** -1 for a head. */
export const partOf = (key: number): number => Math.floor((key % ENTRY) / SLICES) - 1;

interface Drawn extends Head {
  /** The entry or slice that it was drawn from. */
  source: LogEntry | string;
  look: string;
}

/** A log as blocks of lines. */
export class LogDocument implements Blocks {
  /** A request holds the turn up. */
  isAsking = false;
  readonly #open = new Set<number>();
  readonly #drawn = new Lru<number, Drawn>(600);
  readonly #texts = new Lru<number, MarkdownText>(4);

  constructor(
    readonly entries: LogEntries,
    readonly bodies: Bodies,
  ) {}

  isOpen(seq: number): boolean {
    return this.#open.has(seq);
  }

  setOpen(seq: number, isOpen: boolean): void {
    if (isOpen) this.#open.add(seq);
    else this.#open.delete(seq);
  }

  folds(seq: number, width: number): boolean {
    const entry = this.entries.get(seq);
    return !!entry && "body" in entry && (this.isOpen(seq) || this.#head(entry, width).folds);
  }

  first(): number | null {
    return this.entries.total ? headKey(1) : null;
  }

  last(): number | null {
    return this.entries.total ? this.#endOf(this.entries.total) : null;
  }

  next(key: number): number | null {
    const seq = seqOf(key);
    const part = partOf(key);
    const entry = this.#opened(seq);
    if (entry && part >= 0 && (key % SLICES) + 1 < (this.bodies.slices(entry, part)?.length ?? 0)) return key + 1;
    if (entry && part + 1 < this.bodies.partsOf(seq)) return sliceKey(seq, part + 1, 0);
    return seq < this.entries.total ? headKey(seq + 1) : null;
  }

  previous(key: number): number | null {
    const seq = seqOf(key);
    const part = partOf(key);
    if (part < 0) return seq > 1 ? this.#endOf(seq - 1) : null;
    const entry = this.#opened(seq);
    if (!entry) return headKey(seq);
    const slice = Math.min(key % SLICES, this.bodies.slices(entry, part)?.length ?? 0);
    if (slice > 0) return sliceKey(seq, part, slice - 1);
    return part > 0 ? sliceKey(seq, part - 1, SLICES - 1) : headKey(seq);
  }

  lines(key: number, width: number): readonly string[] | undefined {
    const entry = this.entries.get(seqOf(key));
    if (!entry) return undefined;
    const part = partOf(key);
    if (part < 0) return this.#head(entry, width).lines;
    if (!("body" in entry) || !this.isOpen(entry.seq)) return [];
    const slices = this.bodies.slices(entry, part);
    const slice = slices?.[key % SLICES];
    if (slice === undefined) return slices && [];
    const isStart = key === sliceKey(entry.seq, 0, 0);
    const draw = (): Head => ({ lines: bodyLines(entry, slice, isStart, width), folds: false });
    return this.#cached(key, slice, `${width} ${entry.kind === "user" && entry.state}`, draw).lines;
  }

  #opened(seq: number): BodyEntry | undefined {
    const entry = this.isOpen(seq) ? this.entries.get(seq) : undefined;
    return entry && "body" in entry ? entry : undefined;
  }

  /** An open body ends in an empty block, so that its end has a key before it has been read. */
  #endOf(seq: number): number {
    if (!this.isOpen(seq)) return headKey(seq);
    return sliceKey(seq, this.bodies.partsOf(seq) - 1, SLICES - 1);
  }

  #cached(key: number, source: Drawn["source"], state: string, draw: () => Head): Head {
    const look = `${state} ${codeAppearance()}`;
    const drawn = this.#drawn.get(key);
    return drawn?.source === source && drawn.look === look ? drawn : this.#drawn.set(key, { ...draw(), source, look });
  }

  #head(entry: LogEntry, width: number): Head {
    const isOpen = this.isOpen(entry.seq);
    const isAsking = this.isAsking && entry.kind === "tool";
    return this.#cached(headKey(entry.seq), entry, `${width} ${isOpen} ${isAsking} ${runningTimeOf(entry)}`, () => {
      if ("text" in entry) return { lines: this.#textLines(entry, width), folds: false };
      const { lines, folds } = headOf(entry, isOpen, width, isAsking);
      const isInRun = entry.kind === "tool" && this.entries.get(entry.seq - 1)?.kind === "tool";
      return { lines: isInRun || entry.seq === 1 ? lines : ["", ...lines], folds };
    });
  }

  #textLines(entry: TextEntry & { seq: number }, width: number): string[] {
    const isThought = entry.kind === "thinking";
    const markdown = this.#texts.get(entry.seq) ?? this.#texts.set(entry.seq, new MarkdownText(isThought));
    const lines = markdown.lines(entry.fence ? `${entry.fence}\n${entry.text}` : entry.text, width);
    while (lines.length > 0 && !Bun.stripANSI(lines.at(-1) ?? "").trim()) lines.pop();
    if (lines.length === 0 || entry.fence) return lines;
    if (entry.continued) {
      const before = this.entries.get(entry.seq - 1);
      const isMidParagraph = before && "text" in before && !/\n\s*\n$/.test(before.text.slice(-20));
      return isMidParagraph ? lines : ["", ...lines];
    }
    return ["", ...(isThought ? [theme.dim(`∴ ${logWords().thinking}`)] : []), ...lines];
  }
}
