import type { LogEntry } from "../../../model/log.ts";
import { STATUSES } from "../../../model/status.ts";
import type { ReviewComment } from "../../../protocol/review.ts";
import type { Entry } from "../fleet/host.ts";
import { NO_CHANGES, type PatchStart, readPatchStart } from "../review/patch-start.ts";

/** What the preview shows of a session beyond its row. */
export interface Glance {
  /** The end of the log. */
  entries: LogEntry[];
  changes: PatchStart;
  comments: ReviewComment[];
  /** The output of the `verify` that failed. */
  failure: string;
  /** Of the `run` command. */
  output: string;
}

type Part = keyof Glance;

const NOTHING: Glance = { entries: [], changes: NO_CHANGES, comments: [], failure: "", output: "" };
/** A row that the pointer only passes over is not read. */
const SETTLE_MS = 60;
const PAUSE_MS = 1000;
const STREAMING_MS = 500;
const LOG_ENTRIES = 24;
const OUTPUT_LENGTH = 4000;

const isRunning = (entry: LogEntry): boolean => entry.kind === "tool" && entry.state === "running";

/** A command's output grows with no change to the row. */
const isGrowing = ({ row }: Entry, { entries }: Glance): boolean =>
  row.run === "running" || (STATUSES[row.status].active && entries.some(isRunning));

/** For each part, what it depends on in the row, and how it is read. */
function sourcesOf({ row, host }: Entry, known: Glance): { [Name in Part]: [unknown, () => Promise<Glance[Name]>] } {
  const { id, status, statusSince, turns, diff, verify } = row;
  const { link } = host;
  const hasChanges = row.worktree !== null && Boolean(diff?.files);
  const second = Math.floor(Date.now() / PAUSE_MS);
  const tick = STATUSES[status].active && known.entries.some(isRunning) && second;
  return {
    entries: [
      [row.activity, status, turns, verify, row.queued.length, tick],
      async () => {
        // An entry that has not changed stays the same object, and so is not drawn again.
        const { entries } = await link.call("log.page", { id, limit: LOG_ENTRIES });
        return entries.map(
          (entry) => known.entries.find((old) => old.seq === entry.seq && Bun.deepEquals(old, entry)) ?? entry,
        );
      },
    ],
    changes: [
      [diff, hasChanges, !STATUSES[status].busy && statusSince],
      async () => (hasChanges ? readPatchStart(link, id) : NO_CHANGES),
    ],
    comments: [
      [statusSince, hasChanges, row.stage, row.note],
      async () => (hasChanges ? link.call("review.comments", { id }) : []),
    ],
    output: [
      [row.run, row.run === "running" && second],
      async () => (row.run ? (await link.call("run.output", { id })).text.slice(-OUTPUT_LENGTH) : ""),
    ],
    failure: [
      [verify, statusSince],
      async () => (verify === "failed" ? ((await link.call("landing.failure", { id })) ?? "") : ""),
    ],
  };
}

/** Reads the glance of the one session that is shown, and again when its row says that a part may have changed. */
export class Glances {
  readonly #known = new WeakMap<Entry, Glance>();
  #shown: Entry | undefined;
  #marks: Partial<Record<Part, string>> = {};
  #checked: unknown;
  #timer: Timer | undefined;

  /** `onChange` is told within how many milliseconds a frame is wanted. */
  constructor(private readonly onChange: (withinMs: number) => void) {}

  /** Call it for each frame. The same object comes back until something has changed. */
  of(entry: Entry): Glance {
    if (entry !== this.#shown) {
      this.forget();
      this.#shown = entry;
    }
    const known = this.#known.get(entry) ?? NOTHING;
    const isDue = this.#checked !== entry.row || isGrowing(entry, known);
    if (isDue && !entry.starting && entry.host.live.reachable)
      this.#timer ??= setTimeout(() => this.#read(entry), SETTLE_MS);
    return known;
  }

  /** Has all of it read again, since another screen may have changed it. */
  forget(): void {
    clearTimeout(this.#timer);
    this.#timer = this.#checked = this.#shown = undefined;
    this.#marks = {};
  }

  async #read(entry: Entry): Promise<void> {
    const [marks, timer] = [this.#marks, this.#timer];
    this.#checked = entry.row;
    const sources = Object.entries(sourcesOf(entry, this.#known.get(entry) ?? NOTHING));
    const reads = sources.map(async ([name, [inputs, read]]) => {
      const mark = JSON.stringify(inputs);
      if (marks[name as Part] === mark) return;
      const isFirst = marks[name as Part] === undefined || !STATUSES[entry.row.status].active;
      marks[name as Part] = mark;
      const value = await read();
      const known = this.#known.get(entry) ?? NOTHING;
      if (Bun.deepEquals(known[name as Part], value)) return;
      this.#known.set(entry, { ...known, [name]: value });
      // What only streams by can wait for the frame that the rows ask for anyway.
      this.onChange(isFirst ? 0 : STREAMING_MS);
    });
    // The preview does without a part that cannot be read, and the row has the cause.
    await Promise.allSettled(reads);
    if (STATUSES[entry.row.status].active || entry.row.run === "running") await Bun.sleep(PAUSE_MS);
    if (this.#timer !== timer) return;
    this.#timer = undefined;
    const isDue = this.#checked !== entry.row || isGrowing(entry, this.#known.get(entry) ?? NOTHING);
    // Only a frame asks for the next read, so nothing is read while another screen is open.
    if (isDue) this.onChange(STATUSES[entry.row.status].active ? STREAMING_MS : 0);
  }
}
