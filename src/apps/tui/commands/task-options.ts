import { refusal } from "../../../i18n/errors.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { HERE, placeNames } from "../../../model/settings.ts";
import type { Call, Handler } from "../context.ts";
import { pick } from "../dialogs/ask.ts";
import { AppError } from "../flashes.ts";
import { attachmentsOf } from "../input/images.ts";
import { placeForTask, startTask, type TaskOptions } from "../list/new-task.ts";

async function start({ app }: Call, text: string, options: TaskOptions): Promise<undefined> {
  const place = await placeForTask(app);
  if (place) await startTask(app, text, attachmentsOf(text, place), { ...options, at: place });
}

export const planFirst: Handler = (call) => {
  if (!call.args) throw new AppError(actionWords().needsText("plan-first"));
  return start(call, call.args, { plan: true });
};

export const withEffort: Handler = (call) => {
  const [, effort, text] = /^(\S+)\s+(.+)$/s.exec(call.args) ?? [];
  if (!text) throw new AppError(actionWords().needsText("with-effort high"));
  return start(call, text, { effort });
};

export const runOn: Handler = async (call) => {
  const [, named, text] = /^(\S+)\s*(.*)$/s.exec(call.args) ?? [];
  if (text) return start(call, text, { on: named });
  const { host } = (await placeForTask(call.app)) ?? {};
  if (!host) return;
  const { settings } = await host.link.call("settings.get", {});
  const known = placeNames(settings);
  if (named ? named !== HERE && !known.includes(named) : known.length === 0)
    throw named ? refusal("placeUnknown", { name: named, known }) : new AppError(actionWords().noPlaces);
  const { placeKinds } = actionWords();
  const choices = [HERE, ...known].map((value) => ({
    value,
    label: value,
    description: placeKinds[value === HERE ? "here" : Object.hasOwn(settings.hosts, value) ? "host" : "pool"],
  }));
  const current = host.chosenOn ?? settings.on ?? HERE;
  const chosen = named ?? (await pick(call.app, { title: actionWords().whichPlace, choices, current }));
  if (!chosen) return;
  host.chosenOn = chosen;
  return actionWords().tasksRunOn(chosen);
};
