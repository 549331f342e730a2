import { describe } from "../../../i18n/describe.ts";
import { initWords } from "../../../i18n/init.ts";
import { settingHelp } from "../../../i18n/settings.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { PROJECT_COMMANDS } from "../../../model/settings.ts";
import { choicesOf, getSetting, locateKey } from "../../../platform/config/schema.ts";
import { isSettingKey, SETTING_KEYS } from "../../../platform/config/table.ts";
import type { SettingsView } from "../../../protocol/settings.ts";
import { foundText } from "../../../view/init.ts";
import type { App, Handler } from "../context.ts";
import { askText, type Body, confirm, pick, warningBody } from "../dialogs/ask.ts";
import { AppError, explain } from "../flashes.ts";
import type { Place } from "../fleet/host.ts";
import { cut } from "../lines.ts";
import { repositoryOf } from "./call.ts";

const textOf = (value: unknown): string =>
  value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value);

/** Asks until `save` takes the text or the user gives up, so that a refusal loses nothing. */
async function askUntilSaved(
  app: App,
  question: { title: string; body: Body; initial: string },
  save: (text: string) => Promise<unknown>,
): Promise<boolean> {
  const text = await askText(app, question);
  if (text === null) return false;
  try {
    await save(text);
    return true;
  } catch (error) {
    return askUntilSaved(app, { ...question, body: warningBody(explain(error)), initial: text }, save);
  }
}

export const init: Handler = async (call) => {
  const { host, cwd } = repositoryOf(call);
  const words = initWords();
  host.offersInit = false;
  const { commands, problems } = await host.link.call("init.find", { cwd });
  const fresh = commands.filter(({ isSet }) => !isSet).map(({ key, command }) => ({ key, command }));
  const faults = problems.map(describe);
  if (fresh.length === 0 && faults.length > 0) throw new AppError(faults.join("\n"));
  if (fresh.length === 0) return words.nothingNew();
  const body = [foundText(commands), ...faults].join("\n");
  if (!(await confirm(call.app, { title: words.ask, body, yes: words.use }))) return;
  await host.link.call("init.store", { cwd, commands: fresh });
  return words.stored();
};

export const prompt: Handler = async (call) => {
  const { host, cwd } = repositoryOf(call);
  const words = actionWords();
  const initial = await host.link.call("settings.prompt", { cwd });
  let saved = "";
  const save = (text: string): Promise<unknown> => {
    saved = text;
    return host.link.call("settings.setPrompt", { cwd, text });
  };
  const question = { title: ".codiva/prompt.md", body: words.promptWhy, initial: initial.trimEnd() };
  if (!(await askUntilSaved(call.app, question, save))) return;
  return saved ? words.promptSaved : words.promptDeleted;
};

/** `repo` says whether the key is set for this repository only, and is undefined if the user has not said. */
type Target = { key: string; repo: boolean | undefined };

/** A project's commands are for that project, and a key that has a value for this repository is changed there. */
function isForRepository({ repository }: SettingsView, { key, repo }: Target): boolean {
  if (repo !== undefined || !repository) return repo ?? false;
  return PROJECT_COMMANDS.some((name) => name === key) || getSetting(repository.settings, key) !== undefined;
}

/** Returns what to tell the user. */
async function store({ host, cwd }: Place, target: Target, text: string): Promise<string> {
  const words = actionWords();
  const { key } = target;
  const repo = isForRepository(await host.link.call("settings.get", { cwd }), target);
  const { settings } = await host.link.call("settings.set", { cwd, key, text: text || null, repo });
  const value = textOf(getSetting(settings, key)) || words.unset;
  return repo ? words.settingIsHere(key, value) : words.settingIs(key, value);
}

async function editSetting(app: App, place: Place, target: Target): Promise<void> {
  const words = actionWords();
  const { key } = target;
  const options = choicesOf(locateKey(key).shape);
  const view = await place.host.link.call("settings.get", { cwd: place.cwd });
  const current = textOf(getSetting(view.settings, key));
  const top = key.split(".")[0] ?? "";
  const scope = isForRepository(view, target) ? `\n${words.forThisRepository(key)}` : "";
  const help = (isSettingKey(top) ? settingHelp()[top] : "") + scope;
  const save = async (text: string): Promise<void> => app.flash(await store(place, target, text));
  if (!options) {
    await askUntilSaved(app, { title: key, body: `${help}\n${words.emptyUnsets}`, initial: current }, save);
    return;
  }
  const choices = [...options.map((value) => ({ value, label: value })), { value: "", label: words.unset }];
  const chosen = await pick(app, { title: key, body: help, choices, current });
  if (chosen !== null) await save(chosen);
}

export const config: Handler = async ({ app, args }) => {
  const place = app.fleet.place ?? { host: app.fleet.home };
  const { host, cwd } = place;
  const words = actionWords();
  const [, flag, named, text] = /^(?:--(repo|global)(?:\s+|$))?(\S+)?(?:\s+(.+))?$/s.exec(args) ?? [];
  const repo = flag === undefined ? undefined : flag === "repo";
  if (named && text) return store(place, { key: named, repo }, text);
  if (named) return editSetting(app, place, { key: named, repo });
  let current: string | null = null;
  do {
    const { settings } = await host.link.call("settings.get", { cwd });
    const choices = SETTING_KEYS.map((key) => ({
      value: key as string,
      label: `${key.padEnd(21)}${cut(textOf(settings[key]) || "–", 16)}`,
      description: settingHelp()[key],
    }));
    current = await pick(app, { title: words.settings, choices, current: current ?? undefined });
    if (current) await editSetting(app, place, { key: current, repo });
  } while (current);
};
