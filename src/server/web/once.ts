import type { Database } from "bun:sqlite";
import * as z from "zod/mini";
import { refusal } from "../../i18n/errors.ts";
import { Records } from "../../platform/database/records.ts";

const KEPT = 200;

const running = new Map<string, Promise<string>>();

async function runUnlessDone(database: Database, key: string, job: () => Promise<string>): Promise<string> {
  /** By key, the session that the call reached, or null until it has. */
  const records = new Records(database, "web-once", z.nullable(z.string()));
  const earlier = records.get("", key);
  if (earlier) return earlier;
  try {
    // A daemon died in the middle of it, so only the user can tell whether to send it again.
    if (earlier === null) throw refusal("webMayHaveArrived");
    for (const old of records.all().slice(0, -KEPT)) records.delete("", old.key);
    records.put("", key, null);
    const id = await job();
    records.put("", key, id);
    return id;
  } catch (error) {
    records.delete("", key);
    throw error;
  }
}

/**
 * A phone that loses its connection cannot know whether a message arrived, so it sends it again under the same key.
 * This runs `job`, which returns a session's id, unless it has succeeded under that key in this daemon or an earlier one.
 */
export const runOnce: typeof runUnlessDone = (database, key, job) =>
  running.getOrInsertComputed(key, () => runUnlessDone(database, key, job).finally(() => running.delete(key)));
