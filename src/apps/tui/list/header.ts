import { describe } from "../../../i18n/describe.ts";
import { initWords } from "../../../i18n/init.ts";
import { formatCost, formatTime } from "../../../i18n/labels.ts";
import { screenWords } from "../../../i18n/tui/screens.ts";
import type { UsageWindow } from "../../../model/agent-info.ts";
import { HERE } from "../../../model/settings.ts";
import { printableLine } from "../../../model/text.ts";
import { VERSION } from "../../../platform/installation.ts";
import { runsOnOf } from "../../../view/row.ts";
import type { App } from "../context.ts";
import { messageLines } from "../flashes.ts";
import type { Host } from "../fleet/host.ts";
import { choiceIn } from "../input/agent-word.ts";
import { clamp, joinFitting, spread, widthOf, withLinks, wrap } from "../lines.ts";
import { agentColour, theme } from "../theme.ts";

/** A path with its host, or with `~` for the home folder. */
export function placeName({ env }: App, host: Host, path: string): string {
  if (host.name) return printableLine(`${host.name}:${path}`);
  return printableLine(env.HOME && `${path}/`.startsWith(`${env.HOME}/`) ? `~${path.slice(env.HOME.length)}` : path);
}

/** As many of a path's last folders as fit, after its host if it has one. */
function endOfPath(path: string, width: number): string {
  const folders = path.split("/");
  const host = /^[^/~]+:/.exec(path)?.[0] ?? "";
  const endings = folders.map((_, dropped) => (dropped ? [`${host}…`, ...folders.slice(dropped)].join("/") : path));
  return endings.find((ending) => widthOf(ending) <= width) ?? "";
}

const lengthOf = (minutes: number): string =>
  minutes % 1440 === 0 ? `${minutes / 1440}d` : minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;

function gauge({ minutes, scope, usedPercent, resetsAt }: UsageWindow, roomy: boolean): string {
  const length = minutes ? lengthOf(minutes) : screenWords().usage;
  const filled = clamp(Math.round(usedPercent / 12.5), 0, 8);
  const style = usedPercent >= 90 ? theme.bad : usedPercent >= 70 ? theme.warning : theme.accent;
  const parts = [
    theme.dim(printableLine(scope ? `${length} ${scope}` : length)),
    roomy && style("█".repeat(filled)) + theme.dim("░".repeat(8 - filled)),
    `${Math.round(usedPercent)}%`,
    resetsAt !== null && theme.dim(screenWords().resets(formatTime(resetsAt).replace(/^\d{4}-/, ""))),
  ];
  return parts.filter(Boolean).join(" ");
}

/** Not every agent reports its cost, so the total names those that it covers. */
function costToday({ fleet }: App): string {
  const spent = fleet.hosts.flatMap((host) => host.spentToday);
  const total = spent.reduce((sum, { costUsd }) => sum + costUsd, 0);
  const agents = [...new Set(spent.map(({ agent }) => agent))];
  return total > 0 ? printableLine(screenWords().costToday(formatCost(total), agents.join(", "))) : "";
}

/** Who gets the task that is being typed. */
function agentParts(host: Host, text: string): (string | false)[] {
  const choice = choiceIn(text, host);
  const agent = host.agent(choice.agent ?? "") ?? host.defaultAgent;
  if (!agent) return [];
  const settings = host.settings?.settings;
  const usual = (agent.isDefault ? settings?.model : undefined) ?? settings?.agents[agent.id]?.model;
  const on = host.chosenOn ?? settings?.on ?? HERE;
  const isUnusable = on === HERE && (agent.state === "missing" || agent.state === "signed_out");
  const model = printableLine(choice.model ?? usual ?? screenWords().defaultModel);
  return [
    agentColour(agent.id)(printableLine(agent.plan ? `${agent.label} (${agent.plan})` : agent.label)),
    isUnusable ? theme.warning(screenWords().agentState[agent.state]) : theme.dim(model),
    theme.dim(choice.effort ?? ""),
    on !== HERE && theme.info(runsOnOf({ runsOn: on })),
  ];
}

/** For the border of the task input: where a task goes and who takes it, and how much of that agent's plan is used. */
export function inputLabels(app: App, text: string, width: number): { title: string; aside: string } {
  const { place, showsAll, home } = app.fleet;
  const words = screenWords();
  const name = place && placeName(app, place.host, place.cwd ?? place.host.repository?.checkout ?? "");
  const where = !showsAll ? words.newTask : name === undefined ? words.noTarget : words.newTaskIn(name);
  const title = joinFitting([where, ...agentParts(place?.host ?? home, text)], width - 8);
  const room = width - widthOf(title) - 11;
  const gauges = (roomy: boolean): string[] => (home.agents?.usage ?? []).map((window) => gauge(window, roomy));
  return { title, aside: joinFitting(gauges(widthOf(gauges(true).join("   ")) <= room), room, "   ") };
}

/** `height` is shared with the rows, so the header goes first on a short terminal. */
export function headerLines(app: App, width: number, height: number): string[] {
  if (height < 9) return [];
  const { home, showsAll, older, entries } = app.fleet;
  const words = screenWords();
  const { repository } = home;
  const count = entries.length + older.count;
  const branch = repository && theme.accent(printableLine(repository.branch ?? words.detached));
  const brand = theme.accent(theme.inverse(theme.bold(" codiva ")));
  const start = joinFitting([`${brand} ${theme.dim(VERSION)}`, branch], width);
  const total = joinFitting([count > 0 && words.sessions(count), costToday(app)], width - widthOf(start) - 2);
  const path = showsAll ? words.allRepositories : repository ? placeName(app, home, repository.checkout) : "";
  const where = endOfPath(path, width - widthOf(start + total) - 5);
  return [spread(start + (where && theme.dim(" · ") + where), theme.dim(total), width)];
}

/** Warnings and notices that stay on the screen, the most urgent first. */
export function bannerLines(app: App, width: number, height: number): string[] {
  const { home, hosts } = app.fleet;
  const words = screenWords();
  const each = height >= 8 ? 3 : 1;
  const warn = (text: string): string[] => messageLines(text, "warning", width, each);
  const inform = (text: string): string[] =>
    wrap(withLinks(printableLine(text)), width)
      .slice(0, each)
      .map(theme.info);
  const agents = home.agents?.agents;
  const isUnusable = agents?.every(({ state }) => state === "missing" || state === "signed_out");
  const training = home.agents?.training;
  const lines = [
    app.env.CODIVA_DEMO === "1" && inform(words.demo),
    home.settings?.problem && messageLines(describe(home.settings.problem), "error", width, Math.max(2, each)),
    isUnusable && warn(words.noAgent),
    ...hosts.slice(1).map(({ link: { state } }) => state.kind === "down" && warn(describe(state.cause))),
    ...(home.settings?.warnings ?? []).map((warning) => warn(describe(warning))),
    ...app.keyProblems.map(warn),
    home.offersInit && app.env.CODIVA_DEMO !== "1" && wrap(initWords().offer, width).slice(0, each).map(theme.accent),
    training && warn(words.training(formatTime(training.recordedAt), training.url)),
    app.update && inform(words.update(app.update)),
  ].flatMap((banner) => banner || []);
  return lines.slice(0, height);
}
