import * as z from "zod/mini";
import type { Plan } from "../model/plan.ts";
import type { Row } from "../model/row.ts";
import type { InPlan } from "../model/session.ts";
import type { Until } from "../model/settings.ts";
import type { Outcome } from "./landing.ts";
import { cwd, id, method, optionalText } from "./method.ts";
import { taskOptions } from "./sessions.ts";

const names = z.array(z.string());
const task = z.object({ name: z.string(), prompt: z.string(), after: names, stack: names, agent: optionalText });
const plan = z.object({ title: z.string(), tasks: z.array(task) });

/** `waiting`: nothing more happens without the user. */
export type PlanState = "running" | "waiting" | "ready" | "landed" | "discarded";

export type PlanAction = "discard" | "stop" | "resume" | "merge";

export interface PlanView extends Omit<InPlan, "task"> {
  state: PlanState;
  /** What is worth doing to the whole plan now. */
  actions: PlanAction[];
  until: Until;
  rows: Row[];
}

const { branch, title, staysLocal, ...shared } = taskOptions;

/** In these, `id` is a plan's, or that of any of its sessions. */
export const planMethods = {
  /** Has an agent read the repository and write a plan, or change `earlier` as `changes` says. It starts nothing. */
  "plan.draft": method("user", {
    goal: z.string(),
    cwd,
    agent: optionalText,
    model: optionalText,
    base: optionalText,
    earlier: z.optional(plan),
    changes: optionalText,
  }).returns<Plan & { costUsd: number | null }>(),
  /** Starts all of its tasks, or none. `after` and `stack` are for those that depend on no other. */
  "plan.start": method("user", {
    ...shared,
    tasks: plan.shape.tasks,
    title: z.string(),
    spentUsd: z.optional(z.number()),
  }).returns<PlanView>(),
  "plan.list": method("overview", { cwd }).returns<PlanView[]>(),
  "plan.get": method("overview", { id }).returns<PlanView>(),
  /** Returns once it is no longer running. */
  "plan.wait": method("overview", { id }).returns<PlanView>(),
  "plan.stop": method("user", { id }).returns<PlanView>(),
  "plan.resume": method("user", { id }).returns<PlanView>(),
  /** As one step that `undo` reverses. */
  "plan.discard": method("user", { id }).returns<PlanView>(),
  /** All of its tasks land, or none. */
  "plan.merge": method("user", { id }).returns<Outcome[]>(),
};
