import { resolve } from "node:path";
import { createTask } from "../../../client/sessions.ts";
import { hasCode } from "../../../i18n/errors.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { type Row, rowOf } from "../../../model/row.ts";
import { createSession } from "../../../model/session.ts";
import { firstLine } from "../../../model/text.ts";
import type { Image } from "../../../protocol/sessions.ts";
import type { App } from "../context.ts";
import { askText, pick } from "../dialogs/ask.ts";
import { withTrust } from "../dialogs/trust.ts";
import { AppError } from "../flashes.ts";
import type { Host, Place } from "../fleet/host.ts";
import { choiceIn } from "../input/agent-word.ts";
import { placeName } from "./header.ts";

/** A path, or `HOST:PATH`. */
async function placeAt(app: App, text: string): Promise<Place> {
  const [, name, rest = text] = /^([^/:]+):(.+)$/.exec(text) ?? [];
  const host = name ? app.fleet.hosts.find((one) => one.name === name) : app.fleet.home;
  if (!host) throw new AppError(actionWords().notOneOf(name ?? "", Object.keys(app.settings.hosts).join(", ")));
  const path = host.name ? rest : resolve(rest.replace(/^~(?=\/|$)/, app.env.HOME ?? "~"));
  const found = await host.link.call("workspace.repository", { cwd: path });
  // That call turned the branch watch to the other checkout.
  await host.link.call("workspace.repository", {});
  if (!found) throw new AppError(actionWords().notARepository(path));
  return { host, cwd: found.checkout };
}

const CONNECT_MS = 3000;

async function knownPlaces(host: Host): Promise<Place[]> {
  const { kind } = host.link.state;
  const listing = kind === "down" ? Promise.resolve([]) : host.link.call("workspace.repositories", {});
  // A host that was linked only now gets a moment to answer.
  const known = await (kind === "up"
    ? listing
    : Promise.race([listing.catch(() => []), Bun.sleep(CONNECT_MS).then(() => [])]));
  const paths = [...(host.repository ? [host.repository.checkout] : []), ...known.map(({ checkout }) => checkout)];
  return [...new Set(paths)].map((cwd) => ({ host, cwd }));
}

/** Makes a repository the one that new tasks go to. */
export async function chooseRepository(app: App, typed = ""): Promise<Place | undefined> {
  const words = actionWords();
  if (!app.fleet.showsAll) await app.fleet.showAll(true, Object.keys(app.settings.hosts));
  let chosen: Place | "other" | null = "other";
  if (!typed) {
    const places = (await Promise.all(app.fleet.hosts.map(knownPlaces))).flat();
    const choices = places.map((value) => ({ value, label: placeName(app, value.host, value.cwd ?? "") }));
    const { entry } = app.list;
    const current = places.find(({ host, cwd }) => host === entry?.host && cwd === entry.row.repo);
    if (places.length > 0)
      chosen = await pick<Place | "other">(app, {
        title: words.whichRepository,
        choices: [...choices, { value: "other", label: words.otherRepository }],
        current,
      });
  }
  if (chosen === "other") {
    const path = typed || (await askText(app, { title: words.whichRepository, placeholder: words.pathPlaceholder }));
    chosen = path ? await placeAt(app, path) : null;
  }
  if (chosen) app.fleet.target = chosen;
  return chosen ?? undefined;
}

export const placeForTask = async (app: App): Promise<Place | undefined> => app.fleet.place ?? chooseRepository(app);

function placeholderRow(app: App, { host, cwd }: Place, prompt: string, agent = host.defaultAgent?.id ?? ""): Row {
  const repo = cwd ?? host.repository?.repo ?? "";
  const placement = { repo, checkout: repo, subdirectory: "", base: null, branch: "", ownsBranch: true };
  const noWorkspace = { worktree: null, startCommit: null, port: null };
  const seed = { id: "", title: firstLine(prompt, 80), agent, mode: app.fleet.mode };
  return rowOf(createSession({ ...placement, ...noWorkspace, ...seed, status: "creating" }, Date.now()));
}

export interface TaskOptions {
  /** The repository, if not the one that new tasks go to. */
  at?: Place;
  after?: string;
  stack?: string;
  plan?: true;
  effort?: string;
  on?: string;
}

/** Shows the row at once. Resolves to false if the user called it off. */
export async function startTask(
  app: App,
  text: string,
  attached: Promise<Image[]>,
  { at, ...options }: TaskOptions = {},
): Promise<boolean> {
  // A known place is not awaited, so that the row is there for the very next key.
  const place = at ?? app.fleet.place ?? (await placeForTask(app));
  if (!place) return false;
  const { host, cwd } = place;
  // Until the daemon has named its agents, one of them could be taken for a file.
  if (text.startsWith("@") && !host.agents) host.agents = await host.link.call("agent.watch", {});
  const { prompt, ...choice } = choiceIn(text, host);
  const create = async (): Promise<Row> =>
    createTask(host.link, {
      prompt,
      ...choice,
      on: host.chosenOn,
      ...options,
      cwd,
      mode: app.fleet.chosenMode,
      images: await attached,
    });
  try {
    const row = await withTrust(app, place, () => {
      const accepted = create();
      app.list.select(host.expect(placeholderRow(app, place, prompt, choice.agent), accepted));
      return accepted;
    });
    return row !== null;
  } catch (error) {
    // Until the daemon has answered, the app takes its own folder for a repository.
    if (cwd !== undefined || !hasCode(error, "notARepository")) throw error;
    const chosen = await chooseRepository(app);
    return chosen !== undefined && startTask(app, text, attached, { ...options, at: chosen });
  }
}
