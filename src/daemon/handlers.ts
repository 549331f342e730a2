import type * as z from "zod/mini";
import type { Method } from "../protocol/method.ts";
import type { Caller } from "./caller.ts";
import type { Daemon } from "./daemon.ts";

export interface Call {
  daemon: Daemon;
  caller: Caller;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a method with no result may be served by a plain procedure
type Returned<Result> = [Result] extends [null] ? void : Result;

type Implementation<Methods extends Record<string, Method>> = {
  [Name in keyof Methods]: (
    params: z.output<Methods[Name]["params"]>,
    call: Call,
  ) => Returned<Required<Methods[Name]>["result"]> | Promise<Returned<Required<Methods[Name]>["result"]>>;
};

export interface Handlers {
  methods: Record<string, Method>;
  implementation: Record<string, (params: never, call: Call) => unknown>;
}

/** Pairs a subject's methods with their code. The parameters have been checked by the time that it runs. */
export const serve = <Methods extends Record<string, Method>>(
  methods: Methods,
  implementation: Implementation<Methods>,
): Handlers => ({ methods, implementation });

/** By the first word of a method's name. Each loads on first use. */
export const SUBJECTS: Record<string, () => Promise<{ handlers: Handlers }>> = {
  agent: () => import("./agents/handlers.ts"),
  daemon: () => import("./control.ts"),
  input: () => import("./input/handlers.ts"),
  landing: () => import("./landing/handlers.ts"),
  log: () => import("./logs/handlers.ts"),
  permission: () => import("./permissions/handlers.ts"),
  pr: () => import("./pull-requests/handlers.ts"),
  race: () => import("./races/handlers.ts"),
  review: () => import("./review/handlers.ts"),
  session: () => import("./sessions/handlers.ts"),
  settings: () => import("./settings/handlers.ts"),
  workspace: () => import("./workspaces/handlers.ts"),
};
