import { actionWords } from "../../../i18n/tui/actions.ts";
import { STATUSES } from "../../../model/status.ts";
import type { Handler } from "../context.ts";
import { askText, confirm } from "../dialogs/ask.ts";
import { withTrust } from "../dialogs/trust.ts";
import { AppError } from "../flashes.ts";
import { placeOf } from "../fleet/host.ts";
import { attachmentsOf } from "../input/images.ts";
import { chooseRepository, placeForTask, startTask } from "../list/new-task.ts";
import { chooseTurn, sessionOf } from "./call.ts";

export const all: Handler = ({ app }) => {
  if (app.fleet.home.repository === null) return actionWords().outsideRepository;
  return app.fleet.showAll(!app.fleet.showsAll, Object.keys(app.settings.hosts));
};

export const filter: Handler = ({ app, args }) => app.list.filter(args);

export const repo: Handler = ({ app, args }) => chooseRepository(app, args);

export const race: Handler = async ({ app, args }) => {
  const words = actionWords();
  if (!args) throw new AppError(words.needsText("race"));
  const place = await placeForTask(app);
  if (!place) return;
  const { host, cwd } = place;
  const [, named, task] = /^(?:--agents[ =])?([^\s,]+(?:,[^\s,]+)+)\s+(.+)$/s.exec(args) ?? [];
  let agents = named?.split(",");
  if (!agents) {
    const known = await app.flashes.during(words.checking, host.link.call("agent.list", {}));
    const initial = known.flatMap(({ id, state }) => (state === "ready" ? id : [])).join(",");
    const answer = await askText(app, { title: words.whichAgents, body: words.agentsFormat, initial });
    // Thrown, so that the task comes back to the input.
    if (!answer) throw new AppError(words.raceCalledOff);
    agents = answer.split(/[\s,、]+/).filter(Boolean);
  }
  const prompt = task ?? args;
  const images = await attachmentsOf(prompt, place);
  const params = { prompt, agents, cwd, mode: app.fleet.chosenMode, on: host.chosenOn, images };
  const rows = await withTrust(app, place, () => host.link.call("race.start", params));
  if (!rows?.[0]) throw new AppError(words.raceCalledOff);
  app.list.select(host.adopt(rows[0]));
  return words.raceStarted(rows.length);
};

export const compare: Handler = (call) => {
  const entry = sessionOf(call);
  if (!entry.row.actions.includes("compare")) throw new AppError(actionWords().notInRace);
  call.app.load(import("../compare/compare-screen.ts"), ({ CompareScreen }) =>
    call.app.push(new CompareScreen(call.app, entry)),
  );
};

export const keep: Handler = async (call) => {
  const { app } = call;
  const entry = sessionOf(call);
  const { host, row } = entry;
  const words = actionWords();
  if (!row.race) throw new AppError(words.notInRace);
  const others = host.entries.filter(
    (other) => other !== entry && other.row.race === row.race && !STATUSES[other.row.status].archived,
  );
  if (!(await confirm(app, { title: words.keep(row.agent, others.length), body: words.restorable }))) return;
  const { discarded } = await app.flashes.during(words.saving, host.link.call("race.pick", { id: row.id }));
  app.list.select(entry);
  return words.kept(row.agent, discarded.length);
};

export const fork: Handler = async (call) => {
  const entry = sessionOf(call);
  const turn = await chooseTurn(call, actionWords().forkFrom);
  if (turn === null) return;
  const row = await withTrust(call.app, placeOf(entry), () =>
    entry.host.link.call("session.fork", { id: entry.row.id, turn }),
  );
  if (row) call.app.open(entry.host.adopt(row));
};

export const stack: Handler = async (call) => {
  const entry = sessionOf(call);
  if (!call.args) throw new AppError(actionWords().needsText("stack"));
  const place = placeOf(entry);
  await startTask(call.app, call.args, attachmentsOf(call.args, place), { at: place, stack: entry.row.id });
};

export const after: Handler = async (call) => {
  const entry = sessionOf(call);
  if (!call.args) throw new AppError(actionWords().needsText("after"));
  const place = placeOf(entry);
  await startTask(call.app, call.args, attachmentsOf(call.args, place), { at: place, after: entry.row.id });
};
