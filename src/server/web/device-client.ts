import type { Caller, Core, Handlers } from "../../features/sessions/index.ts";
import { refusal } from "../../i18n/errors.ts";
import type { Session } from "../../model/session.ts";
import { type Location, locateRepository } from "../../platform/git/location.ts";
import type { Env } from "../../platform/paths.ts";
import type { Line } from "../client.ts";
import { runOnce } from "./once.ts";

type Uses = Core<"sessions" | "environments" | "settings" | "database">;

/** The parameters that say what a call is about. */
interface Subject {
  id?: string;
  ids?: string[];
  cwd?: string;
}

/**
 * A paired browser, as handlers see it. It has no folder or environment of its own, so each call borrows those of the
 * session or the repository that it is about.
 */
export class DeviceClient implements Caller {
  readonly isApp = false;
  readonly isConfined = false;
  readonly startedBy = [];
  readonly sees = (): boolean => true;
  readonly gone: AbortSignal;
  readonly notify: Caller["notify"];
  readonly whenReading: Caller["whenReading"];

  constructor(
    private readonly uses: Uses,
    private readonly line: Line,
    readonly device: string,
    private readonly subject?: { repo: string; id?: string },
  ) {
    this.gone = line.gone;
    this.notify = line.notify.bind(line);
    this.whenReading = line.whenReading.bind(line);
  }

  /** Runs a call that the device may make. One with a `once` key takes effect once, and is answered with its session's row. */
  async run(name: string, handler: Handlers[string], params: Subject, { once }: { once?: unknown }): Promise<unknown> {
    // A watch belongs to the connection's own caller, and needs no environment.
    const caller = name.startsWith("log.") ? this : this.#about(params);
    const start = async (): Promise<unknown> =>
      handler.run((name === "session.create" ? { ...params, mode: caller.#modeOfTasks() } : params) as never, caller);
    if (typeof once !== "string") return start();
    const { database, sessions } = this.uses;
    const reach = async (): Promise<string> => ((await start()) as Session).id;
    return sessions.row(await runOnce(database, `${this.device} ${name} ${once.slice(0, 64)}`, reach));
  }

  get cwd(): string {
    return this.subject?.repo ?? "/";
  }

  get env(): Env {
    if (!this.subject) return {};
    const { repo, id = "" } = this.subject;
    const env = this.uses.environments.find({ id, repo });
    if (!env) throw refusal("webNoEnvironment", { repo });
    return env;
  }

  session(reference: string): Session {
    return this.uses.sessions.get(this.uses.sessions.resolve(reference, () => false).id);
  }

  async locate(): Promise<Location> {
    if (!this.subject) throw refusal("webNoRepository");
    return locateRepository({ cwd: this.cwd, env: this.env });
  }

  async tryLocate(): Promise<Location | null> {
    return null;
  }

  offer(): void {}

  /** A device names no mode, and may go on with a session that the user has put in any. */
  assertMayUse(): void {}

  #about({ id, ids = id === undefined ? [] : [id], cwd }: Subject): DeviceClient {
    const [session, ...others] = ids.map((one) => this.session(one));
    if (others.some(({ repo }) => repo !== session?.repo)) throw refusal("webNoRepository");
    const subject = session ?? (cwd === undefined ? undefined : { repo: cwd });
    return subject ? new DeviceClient(this.uses, this.line, this.device, subject) : this;
  }

  /** Where the user's default is `full`, a task from a device stays in the sandbox all the same. */
  #modeOfTasks(): "auto" | undefined {
    const isKnown = this.uses.environments.ofRepository(this.cwd) !== undefined;
    return isKnown && this.uses.settings.forRepository(this.cwd).mode === "full" ? "auto" : undefined;
  }
}
