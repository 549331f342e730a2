import { describe } from "../../../i18n/describe.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { screenWords } from "../../../i18n/tui/screens.ts";
import type { AgentInfo } from "../../../model/agent-info.ts";
import { STATUSES } from "../../../model/status.ts";
import type { Call, Handler } from "../context.ts";
import { confirm, pick } from "../dialogs/ask.ts";
import { runLogin } from "../dialogs/login.ts";
import { AppError } from "../flashes.ts";
import type { Host } from "../fleet/host.ts";
import { sessionOf } from "./call.ts";

const hostOf = (call: Call): Host =>
  (call.isOpen ? sessionOf(call) : call.app.fleet.place)?.host ?? call.app.fleet.home;

function stateOf({ state, plan, version, installCommand }: AgentInfo): string {
  const more = state === "missing" ? [installCommand] : state === "ready" ? [plan, version] : [];
  return [screenWords().agentState[state], ...more].filter(Boolean).join(" · ");
}

async function chooseAgent(call: Call, host: Host, title: string, current?: string): Promise<AgentInfo | null> {
  const words = actionWords();
  const named = host.agent(call.args);
  const agents =
    named?.state === "ready"
      ? [named]
      : await call.app.flashes.during(words.checking, host.link.call("agent.list", { only: named?.id }));
  const choices = agents.map((value) => ({ value, label: value.label, description: stateOf(value) }));
  const chosen = call.args
    ? agents.find(({ id }) => id === call.args)
    : await pick(call.app, { title, choices, current: agents.find(({ id }) => id === current) });
  if (chosen === undefined) throw new AppError(words.notOneOf(call.args, agents.map(({ id }) => id).join(", ")));
  if (chosen?.state === "missing") throw new AppError(words.notInstalled(chosen.label, chosen.installCommand));
  return chosen;
}

export const agent: Handler = async (call) => {
  const words = actionWords();
  const host = hostOf(call);
  const entry = call.isOpen ? sessionOf(call) : undefined;
  const current = entry?.row.agent ?? host.defaultAgent?.id;
  const chosen = await chooseAgent(call, host, entry ? words.switchTo : words.defaultAgent, current);
  if (!chosen || chosen.id === entry?.row.agent) return;
  const login = chosen.state === "signed_out" ? ` ${words.signInWith(chosen.id)}` : "";
  if (!entry) {
    await host.link.call("settings.set", { key: "agent", text: chosen.id });
    return words.newTasksGoTo(chosen.label) + login;
  }
  const isWorking = STATUSES[entry.row.status].active || entry.row.pending;
  if (isWorking && !(await confirm(call.app, { title: words.endTurn(chosen.label) }))) return;
  await host.link.call("session.switch", { id: entry.row.id, agent: chosen.id });
  return words.switched(chosen.label) + login;
};

export const model: Handler = async (call) => {
  const { app, args } = call;
  const words = actionWords();
  const host = hostOf(call);
  const row = call.isOpen ? sessionOf(call).row : undefined;
  const agentId = row?.agent ?? host.defaultAgent?.id;
  if (!agentId) throw new AppError(screenWords().noAgent);
  let chosen: string | null = args;
  if (!args) {
    const models = await app.flashes.during(words.checking, host.link.call("agent.models", { agent: agentId }));
    const listed = models
      .filter(({ id }) => id !== "default")
      .map(({ id, label, description }) => ({ value: id, label, description }));
    const choices = [{ value: "default", label: "default", description: words.agentsOwnModel }, ...listed];
    const current = (row ? row.model : host.settings?.settings.model) ?? "default";
    chosen = await pick(app, { title: row ? words.sessionModel : words.defaultModel, choices, current });
  }
  if (chosen === null) return;
  const value = chosen === "default" ? null : chosen;
  if (row) await host.link.call("session.model", { id: row.id, model: value });
  else await host.link.call("settings.set", { key: "model", text: value });
  return words.modelSet(chosen);
};

export const login: Handler = async (call) => {
  const { entry } = call;
  const words = actionWords();
  const needsIt = entry?.row.next === "login" ? entry : undefined;
  const host = needsIt?.host ?? hostOf(call);
  const current = (call.isOpen ? entry : needsIt)?.row.agent ?? host.defaultAgent?.id;
  const chosen = await chooseAgent(call, host, words.signInTo, current);
  const result = chosen && (await runLogin(call.app, host, chosen));
  if (!result) return;
  if (result.error) throw new AppError(describe(result.error));
  return `${result.agent.label}: ${stateOf(result.agent)}`;
};

export const privacy: Handler = async ({ app }) => {
  await app.fleet.home.link.call("agent.dismissTraining", {});
};
