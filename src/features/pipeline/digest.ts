import * as z from "zod/mini";
import { AWAY_MS } from "../../model/limits.ts";
import type { Notice } from "../../model/notice.ts";
import { hasLanded } from "../../model/rest.ts";
import { type Row, rowOf } from "../../model/row.ts";
import { Records } from "../../platform/database/records.ts";
import type { Digest } from "../../protocol/pipeline.ts";
import type { Core } from "../sessions/index.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

type Section = "landed" | "ready" | "stopped" | "answered" | "working";

function sectionOf(row: Row): Section {
  if (hasLanded(row)) return "landed";
  if (row.group === "working") return "working";
  if (row.group !== "ready" && row.group !== "done") return "stopped";
  return row.diff?.files ? "ready" : "answered";
}

/** Tells what happened while the user was away. */
export class Digests {
  readonly #repairs: Records<{ at: number; cause: Notice }>;
  /** When the last app was closed. */
  readonly #left: Records<number>;

  constructor(private readonly uses: Core<"database" | "sessions" | "callers">) {
    const { database, callers } = uses;
    this.#repairs = new Records(database, "repair", z.object({ at: z.number(), cause: z.custom<Notice>() }));
    this.#left = new Records(database, "app-left", z.number());
    callers.events.on("left", (caller) => {
      if (caller.isApp) this.#left.put("", "", Date.now());
    });
  }

  noteRepair(id: string, cause: Notice): void {
    this.#repairs.put(id, crypto.randomUUID(), { at: Date.now(), cause });
  }

  /** With no `repo`, of every repository. */
  of(repo: string | null, from: number | "away" = Date.now() - DAY_MS): Digest {
    const since = from === "away" ? (this.#left.get("") ?? Date.now()) : from;
    const wasAway = from !== "away" || Date.now() - since >= AWAY_MS;
    const rows = (wasAway ? this.uses.sessions.listed(repo) : [])
      .filter(({ status }) => status !== "discarded")
      .map(rowOf)
      // What the user stopped themselves is no news to them.
      .filter(({ group }) => group !== "stopped")
      .filter(({ finishedAt }) => (finishedAt ?? since) >= since)
      .sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
    const { landed = [], ready = [], stopped = [], answered = [], working = [] } = Object.groupBy(rows, sectionOf);
    const repairs = rows
      .flatMap(({ id, title }) => this.#repairs.list(id).map((repair) => ({ id, title, ...repair })))
      .filter(({ at }) => at >= since);
    const costs = rows.flatMap(({ costUsd }) => costUsd ?? []);
    const costUsd = costs.length > 0 ? Number(costs.reduce((sum, cost) => sum + cost).toFixed(10)) : null;
    return { since, landed, ready, stopped, answered, working, repairs, costUsd };
  }
}
