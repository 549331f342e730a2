import { ADAPTER_SETTINGS, type Adapter, type OpenOptions } from "../../agents/contract.ts";
import { adapterOf } from "../../agents/registry.ts";
import { notice, refusal } from "../../i18n/errors.ts";
import type { Session, StoredMessage } from "../../model/session.ts";
import type { Settings } from "../../model/settings.ts";
import { background } from "../../platform/faults.ts";
import { existing } from "../../sandbox/reach.ts";
import { secretPaths } from "../../sandbox/secrets.ts";
import type { Probes } from "../accounts/probes.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Prepared } from "../workspaces/preparation.ts";
import type { AgentProcess } from "./agent-process.ts";
import { PLAN_INSTRUCTIONS, plansReadOnly } from "./planning.ts";

export interface LaunchUses extends Core<"sessions" | "logs" | "settings"> {
  probes: Probes;
}

/** How long an agent may take to open its conversation. */
const OPEN_DEADLINE_MS = 120_000;

/** A shell changes these from one command to the next. */
const SHELL_STATE = { _: undefined, OLDPWD: undefined, SHLVL: undefined };

/** What a process takes at its start and cannot be told later, so that a change needs a new process. */
export const termsOf = (session: Session, settings: Settings, { env, instructions, reach }: Prepared): unknown[] => [
  { ...env, ...SHELL_STATE },
  instructions,
  reach.network,
  // A sandbox hides only what was there at its start, and the user may have signed in to something since.
  existing(secretPaths(env)),
  [settings.sandboxRead, settings.sandboxWrite, settings.sandboxEnv],
  plansReadOnly(session, settings),
  settings.agents[session.agent],
  settings.effort,
  settings.maxBudgetUsd,
  ...ADAPTER_SETTINGS.map((key) => settings[key]),
];

/** What to open the session's agent with. Refuses if its budget is used up. */
export async function launchOf(
  uses: LaunchUses,
  { id, signal }: Operation,
  { whole: _, ...workspace }: Prepared,
  message: StoredMessage,
): Promise<{ adapter: Adapter; options: OpenOptions }> {
  const { sessions, logs, probes } = uses;
  const { agent, checkout } = sessions.get(id);
  const settings = uses.settings.forRepository(checkout);
  const configured = await probes.configuredFor(agent, settings, workspace);
  const adapter = await adapterOf(uses.settings.current(), agent);
  signal.throwIfAborted();

  const session = sessions.dispatch(id, { type: "process_started" });
  const { mode, chosenModel: model, planning, costUsd, conversations, titleSource } = session;
  const effort = session.effort ?? configured.effort;
  const budgetUsd = settings.maxBudgetUsd === undefined ? null : settings.maxBudgetUsd - (costUsd ?? 0);
  if (budgetUsd !== null && budgetUsd <= 0) throw refusal("budgetUsedUp", { budget: settings.maxBudgetUsd ?? 0 });
  const conversation = conversations[agent] ?? null;
  const isFirst = message.seq === 1 || Object.keys(conversations).length === 0;
  const titleFor = titleSource === "prompt" && isFirst ? logs.body(id, 1) : null;
  const options = { ...workspace, settings, mode, model, effort, planning, budgetUsd, conversation, titleFor };
  if (!plansReadOnly(session, settings)) return { adapter, options };
  const instructions = `${options.instructions}\n\n${PLAN_INSTRUCTIONS}`;
  return { adapter, options: { ...options, instructions, readOnly: true } };
}

/** False, with the process closed, if the agent failed as it opened. Refuses if it is stopped or takes too long. */
export async function awaitOpening(
  { sessions, logs, settings }: LaunchUses,
  { id, signal }: Operation,
  process: AgentProcess,
  options: OpenOptions,
): Promise<boolean> {
  const giveUp = AbortSignal.any([signal, AbortSignal.timeout(OPEN_DEADLINE_MS)]);
  const close = (): void => background(process.close());
  giveUp.addEventListener("abort", close);
  const opened = await process.opened;
  giveUp.removeEventListener("abort", close);
  const { agent, capabilities, mode, sandboxed } = sessions.get(id);
  if (!opened && giveUp.aborted) throw refusal("agentDidNotStart", { agent, seconds: OPEN_DEADLINE_MS / 1000 });
  if (!opened) await process.close();
  if (!opened || options.conversation) return opened;

  const warn = (code: "budgetNotEnforced" | "effortNotTaken" | "sandboxMissingHere" | "agentHasNoSandbox"): number =>
    logs.notice(id, notice(code, { agent }), { level: "warning" });
  if (options.budgetUsd !== null && !capabilities?.budget) warn("budgetNotEnforced");
  if (options.effort !== null && !capabilities?.effort) warn("effortNotTaken");
  const isOff = settings.current().agents[agent]?.sandbox === false;
  if (mode === "auto" && !sandboxed) warn(isOff ? "agentHasNoSandbox" : "sandboxMissingHere");
  return true;
}
