import { agentsOf, findAgent } from "../../agents/registry.ts";
import { notice } from "../../i18n/errors.ts";
import type { AgentInfo } from "../../model/agent-info.ts";
import { agentMethods } from "../../protocol/agents.ts";
import { type Caller, type Core, type Handlers, serve } from "../sessions/index.ts";
import { Logins } from "./logins.ts";
import { AgentNews, UsageProbe } from "./news.ts";
import { Catalogues, Probes } from "./probes.ts";
import { Reserve } from "./reserve.ts";
import { AgentWatchers } from "./watchers.ts";

export type { AgentNews, Probes };

type Needs = Core<"database" | "settings" | "sessions" | "lifetime">;

/** Which agents are installed and signed in, their models and usage, and their logins. */
export function createAccounts(needs: Needs): {
  probes: Probes;
  agentNews: AgentNews;
  reserve: Reserve;
  handlers: Handlers[];
} {
  const { database, settings, sessions, lifetime } = needs;
  const probes = new Probes({ settings });
  const catalogues = new Catalogues({ settings });
  const agentNews = new AgentNews();
  const usageProbe = new UsageProbe({ settings, agentNews });
  const logins = new Logins({ settings, lifetime, probes });
  const watchers = new AgentWatchers({ database, settings, probes, agentNews, usageProbe });

  // A session may be the first to find that its agent is signed out or gone.
  sessions.events.on("changed", ({ agent, status, problems }, previous) => {
    if (status === previous?.status || (status !== "needs_login" && problems.turn?.code !== "programMissing")) return;
    probes.expire(agent);
    watchers.refresh();
  });

  async function probeAgain(caller: Caller, ids: string[]): Promise<AgentInfo[]> {
    for (const id of ids) probes.expire(id);
    await Promise.all(ids.map((id) => probes.of(id, caller)));
    const chosen = await probes.defaultAgent(caller).catch(() => undefined);
    watchers.refresh();
    return watchers.infos(caller, chosen);
  }

  const handlers = serve(agentMethods, {
    "agent.list"({ only }, caller) {
      const ids = agentsOf(settings.current()).map(({ id }) => id);
      return probeAgain(caller, only && ids.includes(only) ? [only] : ids);
    },
    "agent.watch": (_, caller) => watchers.add(caller),
    "agent.models": async ({ agent }, caller) =>
      (await catalogues.of(findAgent(settings.current(), agent).id, caller)).models,
    async "agent.commands"({ id, agent: named }, caller) {
      const session = id === undefined ? undefined : caller.session(id);
      const wanted = session?.agent ?? named ?? (await probes.defaultAgent(caller));
      const agent = findAgent(settings.current(), wanted).id;
      const repo = session?.repo ?? (await caller.tryLocate())?.repo ?? "";
      return agentNews.commandsOf(agent, repo) ?? (await catalogues.of(agent, caller)).commands;
    },
    async "agent.login"({ agent: id, device = false }, caller) {
      const fault = await logins.run(id, caller, device);
      if (!fault) {
        catalogues.expire(id);
        agentNews.forgetAccount(id);
        usageProbe.reset(id);
      }
      const agent = (await probeAgain(caller, [id])).find((one) => one.id === id) as AgentInfo;
      const stillOut = notice("loginDidNotHold", { agent: agent.label, command: agent.loginCommand ?? id });
      return { agent, error: fault ?? (agent.state === "ready" ? null : stillOut) };
    },
    "agent.loginInput": ({ agent, text }) => logins.type(agent, text),
    "agent.cancelLogin": ({ agent }) => logins.cancel(agent),
    "agent.dismissTraining": () => watchers.dismissTraining(),
  });
  return { probes, agentNews, reserve: new Reserve({ settings, agentNews }), handlers: [handlers] };
}
