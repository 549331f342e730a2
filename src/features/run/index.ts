import { notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { logFault } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { ProcessTree } from "../../platform/process.ts";
import { type RunOutput, runMethods } from "../../protocol/hands-on.ts";
import { acting, assertHasWorktree, type Core, type Handlers, type Setter, serve } from "../sessions/index.ts";
import type { Archive, Preparation, Workspaces } from "../workspaces/index.ts";
import type { Scripts } from "../workspaces/scripts.ts";

interface Needs extends Core<"settings" | "sessions" | "logs" | "lifetime" | "servers" | "operations"> {
  workspaces: Workspaces;
  preparation: Preparation;
  scripts: Scripts;
  archive: Archive;
}

interface Run {
  abort: AbortController;
  started: Promise<void>;
  ended: Promise<void>;
}

const OUTPUT_LENGTH = 64 * 1024;

/** The project's `run` command, one in each worktree. It belongs to the daemon, and not to an agent or a client. */
class Runs {
  readonly #runs = new Map<string, Run>();
  readonly #outputs = new Map<string, RunOutput>();
  readonly #set: Setter<"run">;

  constructor(private readonly uses: Needs) {
    this.#set = uses.sessions.claim("run");
    uses.lifetime.onStop(() => Promise.all([...this.#runs.keys()].map((id) => this.stop(id))));
    uses.sessions.events.on("pruned", (id) => this.#outputs.delete(id));
  }

  /** No command outlives the daemon that started it. */
  recover(): void {
    for (const { id } of this.uses.sessions.open().filter(({ run }) => run === "running")) {
      this.#set(id, { run: null });
      this.uses.logs.notice(id, notice("runEndedWithDaemon", { id }), { level: "warning" });
    }
  }

  output(id: string, from = 0): RunOutput {
    const { text, end } = this.#outputs.get(id) ?? { text: "", end: 0 };
    return { text: text.slice(Math.max(0, text.length - (end - from))), end };
  }

  start(id: string, env: Env): Promise<void> {
    const { sessions, settings, scripts, archive, lifetime } = this.uses;
    const running = this.#runs.get(id);
    if (running) return running.started;
    const session = sessions.get(id);
    assertHasWorktree(session);
    if (session.landing) throw refusal("sessionLanding", { id });
    const command = scripts.command(id, "run");
    if (!command) throw refusal("runNotSet");
    if (session.mode !== "full" && !settings.forRepository(session.checkout).networkAccess)
      throw refusal("runNeedsNetwork");

    const abort = new AbortController();
    const started = Promise.withResolvers<void>();
    const release = lifetime.hold("timer");
    // A browser that the command opened by itself would start inside the sandbox.
    const variables = { ...env, PORT: session.port?.toString(), BROWSER: "none" };
    const ended = this.#serve(id, command, variables, abort.signal, started).finally(() => {
      this.#runs.delete(id);
      archive.occupants.delete(id);
      release();
    });
    this.#runs.set(id, { abort, started: started.promise, ended: ended.catch(logFault) });
    archive.occupants.set(id, () => this.stop(id));
    return started.promise;
  }

  async stop(id: string): Promise<void> {
    const run = this.#runs.get(id);
    if (!run) return void this.#set(id, { run: null });
    run.abort.abort(refusal("runStopped"));
    await run.ended;
  }

  /** Resolves when the command has ended. If it never starts, `started` gets the cause. */
  async #serve(
    id: string,
    command: string,
    env: Env,
    signal: AbortSignal,
    started: PromiseWithResolvers<void>,
  ): Promise<void> {
    const { sessions, operations, workspaces, preparation, scripts, servers, logs } = this.uses;
    const output = { text: "", end: 0 };
    let stopWatching: (() => void) | undefined;
    const onStart = (tree: ProcessTree): void => {
      this.#outputs.set(id, output);
      stopWatching = servers.watch(id, tree.listeners);
      logs.notice(id, notice("runStarted", { command }));
      this.#set(id, { run: "running" });
      started.resolve();
    };
    const onText = (text: string): void => {
      output.text = (output.text + text).slice(-OUTPUT_LENGTH);
      output.end += text.length;
    };
    let outcome: Notice;
    try {
      // The worktree of a session that runs elsewhere gets its ignored files and its `setup` only when they are needed.
      if (sessions.get(id).runsOn && !workspaces.records.get(id)?.setUp)
        await operations.run(id, env, async (op) => (await preparation.prepare({ ...op, signal })).whole);
      const result = await scripts.run({ id, env, signal }, "run", { confined: true, lasting: { onStart, onText } });
      outcome = result ? notice("runEnded", { code: result.code ?? 1 }) : notice("runNotSet");
    } catch (error) {
      if (!stopWatching) return started.reject(error);
      outcome = noticeOf(error);
    }
    stopWatching?.();
    const hasFailed = !signal.aborted && outcome.params?.code !== 0;
    logs.notice(id, outcome, { level: hasFailed ? "error" : "info", body: output.text });
    this.#set(id, { run: hasFailed ? "failed" : null });
    started.resolve();
  }
}

export function createRun(needs: Needs): { handlers: Handlers[]; recover(): void } {
  const runs = new Runs(needs);
  const handlers = serve(runMethods, {
    "run.start": acting(needs.sessions, ({ id }, _, caller) => runs.start(id, caller.env)),
    "run.stop": acting(needs.sessions, ({ id }) => runs.stop(id)),
    "run.output": ({ id, from }, caller) => runs.output(caller.session(id).id, from),
  });
  return { handlers: [handlers], recover: () => runs.recover() };
}
