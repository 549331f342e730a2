import * as z from "zod/mini";
import type { Row } from "../model/row.ts";
import { id, method, optionalText } from "./method.ts";
import { taskOptions } from "./sessions.ts";

/** A judge's view of a race. */
export interface Verdict {
  judge: string;
  /** How the racers' changes differ. */
  differences: string;
  /** The id of the racer that it would keep. */
  keep: string;
  why: string;
}

export interface Racer {
  row: Row;
  files: string[];
  finalMessage: string;
  /** The other racers that made exactly the same change. */
  sameAs: string[];
  /** The same for every racer. Null unless the race was judged with its work as it is now. */
  verdict: Verdict | null;
}

const { cwd, mode, base, images, on } = taskOptions;

export const raceMethods = {
  /** Each of `agents` is an agent's id, or `ID:MODEL`. */
  "race.start": method("work", {
    prompt: z.string(),
    agents: z.array(z.string()),
    cwd,
    mode,
    base,
    images,
    on,
  }).returns<Row[]>(),
  /** `id` is any session of the race. */
  "race.compare": method("read", { id }).returns<Racer[]>(),
  /** Has a reviewer judge the race, and answers as `race.compare` does. `agent` is in the form of the setting. */
  "race.judge": method("user", { id, agent: optionalText }).returns<Racer[]>(),
  /** Keeps this session and discards the rest of its race. */
  "race.pick": method("user", { id }).returns<{ kept: Row; discarded: Row[] }>(),
};
