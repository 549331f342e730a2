import * as z from "zod/mini";
import type { Older } from "../model/older.ts";
import type { Row } from "../model/row.ts";
import { MODES, UNTILS } from "../model/settings.ts";
import { cwd, flag, id, method, natural, optionalText } from "./method.ts";

export const image = z.object({
  mediaType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
  base64: z.string(),
});

export type Image = z.infer<typeof image>;

const images = z.optional(z.array(image));

/** All that describes a new task but its text. */
export const taskOptions = {
  cwd,
  agent: optionalText,
  model: optionalText,
  effort: optionalText,
  /** Plan first, and change nothing until the plan is approved. */
  plan: flag,
  mode: z.optional(z.enum(MODES)),
  /** The host or pool to run on, or `here`. */
  on: optionalText,
  base: optionalText,
  branch: optionalText,
  /** It starts once all of these have landed. */
  after: z.optional(z.union([id, z.array(id)])),
  /** It starts on top of their work, as soon as that is finished and green. */
  stack: z.optional(z.union([id, z.array(id)])),
  title: optionalText,
  images,
  until: z.optional(z.enum(UNTILS)),
  /** In the form of the setting. With it, the work is reviewed after each turn, whatever `until` says. */
  reviewer: optionalText,
  /** The task goes no further than `green`, also where the user's default does. */
  staysLocal: flag,
};

export interface Spending {
  agent: string;
  costUsd: number;
}

/** Refuses if this request is no longer the first. */
const request = optionalText;

export const sessionMethods = {
  "session.create": method("work", { prompt: z.string(), ...taskOptions }).returns<Row>(),
  /** `turn` is the checkpoint to start from; by default the latest. The fork waits for its first message. */
  "session.fork": method("work", { id, turn: z.optional(natural), prompt: optionalText }).returns<Row>(),
  /** This repository's live sessions, oldest first. `all`: every repository, and merged and discarded ones too. */
  "session.list": method("read", { cwd, all: flag }).returns<Row[]>(),
  "session.get": method("read", { id }).returns<Row>(),
  /**
   * Returns the rows, merged and discarded ones too, and sends `rows` from then on, in place of any earlier watch.
   * With `all`, or outside a repository (`repo` is then null), it covers every repository.
   * Without `history`, only the latest closed sessions have rows, and `older` counts the rest.
   */
  "session.watch": method("read", { cwd, all: flag, history: flag }).returns<{
    repo: string | null;
    rows: Row[];
    older: Older;
  }>(),
  /** What turns have cost since midnight, also those of sessions that are gone. `all` is as for the watch. */
  "session.spentToday": method("overview", { cwd, all: flag }).returns<Spending[]>(),
  /** Returns once none of them is busy. */
  "session.wait": method("read", { ids: z.array(id) }).returns<Row[]>(),
  "session.send": method("work", { id, text: z.string(), images, steer: flag }).returns<Row>(),
  "session.unqueue": method("work", { id, seq: natural }).returns<Row>(),
  /** Interrupts the turn, or takes the session out of the queue. */
  "session.stop": method("work", { id }).returns<Row>(),
  "session.resume": method("work", { id }).returns<Row>(),
  /** Moves a queued session to the front. */
  "session.promote": method("work", { id }).returns<Row>(),
  "session.allow": method("user", { id, request, always: flag }).returns<Row>(),
  "session.deny": method("user", { id, request, reason: optionalText }).returns<Row>(),
  /**
   * One item for each part of the question: chosen labels, or free text. A lone string that is an option's label
   * or number chooses it, and for a multi-select part, several separated by commas.
   */
  "session.answer": method("user", {
    id,
    request,
    answers: z.array(z.union([z.string(), z.array(z.string())])),
  }).returns<Row>(),
  "session.switch": method("user", { id, agent: z.string() }).returns<Row>(),
  "session.mode": method("user", { id, mode: z.enum(MODES) }).returns<Row>(),
  /** Null is the agent's own default. */
  "session.model": method("user", { id, model: z.nullable(z.string()) }).returns<Row>(),
  "session.rename": method("work", { id, title: z.string() }).returns<Row>(),
  "session.markRead": method("work", { id }).returns(),
};

export interface SessionNotifications {
  /** A row that the client has not seen comes whole; after that, only the fields that changed. */
  rows: { changed: (Partial<Row> & { id: string })[]; gone: string[] };
  older: Older;
}
