import { existsSync, type FSWatcher, statSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CodedError, noticeOf } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { Settings } from "../../model/settings.ts";
import { repositoryOfCheckout } from "../git/location.ts";
import { readText } from "./file.ts";
import { parseSettings, type Reading, type Scope, sectionOf } from "./parse.ts";
import { defaultSettings } from "./table.ts";

/** File times are coarse, so a file this young could change again and look the same. */
const TOO_RECENT_MS = 100;

function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "missing";
    return Date.now() - stats.ctimeMs < TOO_RECENT_MS ? undefined : `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  } catch {
    return undefined;
  }
}

class SettingsFile {
  #stamp: string | undefined;
  #reading: Reading | undefined;

  constructor(
    readonly path: string,
    readonly scope: Scope,
  ) {}

  /** The same object for as long as nothing changes. */
  read(): Reading {
    const stamp = stampOf(this.path);
    if (this.#reading && stamp && stamp === this.#stamp) return this.#reading;
    this.#stamp = stamp;
    const reading = this.#parse();
    // A bad file keeps the previous values. One that is bad from the start gives the keys that can be read.
    if (reading.problem && this.#reading) {
      reading.values = this.#reading.values;
      reading.repositories = this.#reading.repositories;
    }
    if (!this.#reading || !Bun.deepEquals(reading, this.#reading)) this.#reading = reading;
    return this.#reading;
  }

  #parse(): Reading {
    try {
      return parseSettings(this.path, readText(this.path) ?? "", this.scope);
    } catch (error) {
      return { values: {}, repositories: {}, problem: noticeOf(error), warnings: [] };
    }
  }
}

/** The settings as the files have them at each call. While a file is bad, its last good values stay. */
export class SettingsSource {
  readonly #defaults = defaultSettings();
  readonly #user: SettingsFile;
  readonly #repositories = new Map<string, SettingsFile>();
  readonly #imposed = new Map<string, Partial<Settings>>();

  constructor(configPath: string) {
    this.#user = new SettingsFile(configPath, "user");
  }

  current(): Settings {
    return { ...this.#defaults, ...this.#user.read().values };
  }

  /** The user's settings for this repository win over the repository's file, and that over the user's others. */
  forRepository(checkout: string): Settings {
    const [general, own] = [this.current(), this.chosenFor(checkout)];
    if (own.agent !== undefined && own.agent !== general.agent) {
      // The model and the effort belong to the other agent.
      delete general.model;
      delete general.effort;
    }
    return { ...general, ...this.#readRepository(checkout)?.values, ...own };
  }

  /** For the copy of another machine's repository: the settings that its user has there. */
  impose(checkout: string, values: Partial<Settings>): void {
    this.#imposed.set(checkout, values);
  }

  /** Only what the user has set for this repository. All of its checkouts share that. */
  chosenFor(checkout: string): Partial<Settings> {
    const imposed = this.#imposed.get(checkout);
    if (imposed) return imposed;
    const { repositories } = this.#user.read();
    if (Object.keys(repositories).length === 0) return {};
    return repositories[sectionOf(repositories, repositoryOfCheckout(checkout))] ?? {};
  }

  /** Only what holds because the repository's file sets it. Its commands are someone else's code, and need trust. */
  declaredBy(checkout: string): Partial<Settings> {
    const own = this.chosenFor(checkout);
    const declared = Object.entries(this.#readRepository(checkout)?.values ?? {});
    return Object.fromEntries(declared.filter(([key]) => !Object.hasOwn(own, key)));
  }

  problem(checkout?: string): Notice | null {
    return this.#user.read().problem ?? this.#readRepository(checkout)?.problem ?? null;
  }

  warnings(checkout?: string): Notice[] {
    return [...this.#user.read().warnings, ...(this.#readRepository(checkout)?.warnings ?? [])];
  }

  assertValid(checkout?: string): void {
    const problem = this.problem(checkout);
    if (problem) throw new CodedError(problem);
  }

  /** Calls the listener when the user's settings, their problem or their warnings change. Returns how to stop. */
  watch(listener: () => void): () => void {
    const { path } = this.#user;
    let seen = this.#user.read();
    let watcher: FSWatcher | undefined;
    let debounce: Timer | undefined;
    // Editors save in several steps, and the file in between is not worth reading.
    const onEvent = (): void => {
      clearTimeout(debounce);
      debounce = setTimeout(check, 30).unref();
    };
    // The folder also holds a busy database, so it is watched only while there is no file to watch.
    const watchAgain = (): void => {
      watcher?.close();
      try {
        watcher = existsSync(path)
          ? watch(path, onEvent)
          : watch(dirname(path), (_event, name) => name === basename(path) && onEvent());
        watcher.on("error", onEvent).unref();
      } catch {
        // The system is out of watches: a change still applies at the next call.
      }
    };
    const check = (): void => {
      watchAgain();
      const reading = this.#user.read();
      if (reading === seen) return;
      seen = reading;
      listener();
    };
    watchAgain();
    return () => {
      clearTimeout(debounce);
      watcher?.close();
    };
  }

  #readRepository(checkout: string | undefined): Reading | undefined {
    if (!checkout) return undefined;
    const path = join(checkout, ".codiva", "config.json");
    // In a home folder that is itself a repository, this is the user's own file.
    if (path === this.#user.path) return undefined;
    return this.#repositories.getOrInsert(path, new SettingsFile(path, "repository")).read();
  }
}

/** The user's settings, for a front end. It never throws, since the daemon is the one to report a bad file. */
export const readSettings = (configPath: string): Settings => new SettingsSource(configPath).current();
