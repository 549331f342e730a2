import { addressApp } from "../../i18n/audience.ts";
import { chooseLanguage } from "../../i18n/language.ts";
import { screenWords } from "../../i18n/tui/screens.ts";
import { printable } from "../../model/text.ts";
import { readSettings } from "../../platform/config/source.ts";
import { pathsOf } from "../../platform/paths.ts";
import type { Parts } from "./context.ts";
import { App } from "./context.ts";
import { applySettings, followHost } from "./fleet/follow.ts";
import type { Entry } from "./fleet/host.ts";
import { Frame } from "./frame.ts";
import { ListScreen } from "./list/list-screen.ts";
import { guardTerminal } from "./terminal/signals.ts";

/** How long leaving waits for a daemon to take the last tasks and drafts. */
const SAVE_ON_EXIT_MS = 3000;
/** Late enough not to compete with the start of the daemon. */
const UPDATE_CHECK_AFTER_MS = 1000;
/** At a few frames a second, compiling code costs more time and memory than it saves. What is hot still gets there. */
const JIT_RELUCTANCE = 30;

const PARTS: Parts = {
  frame: (app) => new Frame(app),
  list: (app) => new ListScreen(app),
  follow: followHost,
  detail: async () => (await import("./detail/detail-screen.ts")).DetailScreen,
  handlers: async () => (await import("./commands/handlers.ts")).HANDLERS,
};

async function lookForUpdate(app: App): Promise<void> {
  const check = await (await import("../../client/maintenance/update.ts")).checkForUpdate(app.env);
  if (check.state === "newer") app.update = check.latest;
}

/** A session of another repository, or one that is long closed, makes the list take those in too. */
async function entryOf({ fleet, settings }: App, id: string): Promise<Entry> {
  const { home } = fleet;
  await home.live.watch({});
  if (!home.find(id)) await fleet.showAll(true, Object.keys(settings.hosts));
  return home.find(id) ?? home.adopt(await home.link.call("session.get", { id }));
}

async function saveAndClose(app: App): Promise<void> {
  const starting = app.fleet.entries.map((entry) => entry.starting);
  await Promise.race([Promise.all(starting).then(() => app.drafts.flush()), Bun.sleep(SAVE_ON_EXIT_MS)]);
  const working = app.fleet.entries.filter(({ row, starting }) => !starting && row.finishedAt === null).length;
  const words = screenWords();
  const lines = app.drafts.unsaved().flatMap((text) => [words.unsent, printable(text), ""]);
  if (working > 0 && app.env.CODIVA_DEMO !== "1") lines.push(words.stillWorking(working));
  if (lines.length > 0) await Bun.write(Bun.stdout, `${lines.join("\n")}\n`).catch(() => {});
  app.fleet.close();
}

export async function runApp({ host, session }: { host?: string; session?: string }): Promise<number> {
  const { env } = process;
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    chooseLanguage(readSettings(pathsOf(env).config).language, env);
    console.error(screenWords().needsTerminal);
    return 2;
  }
  Bun.unsafe.setJITPolicy(JIT_RELUCTANCE);
  const left = Promise.withResolvers<number>();
  const app = new App(env, host, (code = 0) => left.resolve(code), PARTS);
  addressApp((id) => app.fleet.hosts.flatMap((one) => one.find(id) ?? [])[0]?.row.title);
  applySettings(app);
  guardTerminal(app);
  app.display.open();
  app.attempt(app.display.learnScheme());
  if (session) app.load(entryOf(app, session), (entry) => app.open(entry));

  if (app.settings.updateCheck) setTimeout(() => app.attempt(lookForUpdate(app)), UPDATE_CHECK_AFTER_MS);
  setTimeout(
    () => app.attempt(import("./dialogs/digest.ts").then(({ offerDigests }) => offerDigests(app))),
    UPDATE_CHECK_AFTER_MS,
  );

  const code = await left.promise;
  // Key releases that are still on their way would land in the shell.
  if (app.display.isOpen && app.display.terminal.kittyProtocolActive) await app.display.terminal.drainInput(200);
  app.display.close();
  await saveAndClose(app);
  process.exit(code);
}
