import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Ask, Reply } from "../model/request.ts";
import { isWithin, physicalPath, writeWhole } from "../platform/files.ts";
import { hooksFolderOf } from "../platform/git/config.ts";
import { withoutRepositoryVariables } from "../platform/git/runner.ts";
import type { Env } from "../platform/paths.ts";
import { findProgram, usersPath } from "../platform/process.ts";
import { commandLine, programsIn, quoted, type Word } from "../platform/shell.ts";
import { canConfine, machineIsSandbox, wrapperOf } from "../sandbox/confine.ts";
import { type Errand, errandOf } from "../sandbox/errands.ts";
import { configParameters, confineHooks } from "../sandbox/hooks.ts";
import { forLastingProcess } from "../sandbox/lasting.ts";
import { type Limits, type Reach, rulesOf, widened } from "../sandbox/reach.ts";
import { OUTSIDE, type Outcome, Relay, type RelayedCall } from "../sandbox/relay.ts";
import { variablesOf, withVariables } from "../sandbox/variables.ts";
import type { AgentHost, OpenOptions } from "./contract.ts";
import { denialText } from "./tool-calls.ts";

const INSTRUCTIONS = `Your commands run in a sandbox. They can write only the worktree, $TMPDIR (use it, not /tmp) and package caches, and cannot read the user's credentials. Commits are not signed. Run \`git push\` and \`gh\` as usual: the user is asked where that is needed. If the sandbox refuses another command that the task needs, run it as \`${OUTSIDE} PROGRAM ARGUMENTS\`, which asks the user.`;
const READ_ONLY_INSTRUCTIONS = "Your commands run in a sandbox, and can write nothing but $TMPDIR and package caches.";
const READ_ONLY: Reply = { kind: "deny", reason: "You may read and run things here, but change nothing." };

/** The agent's own temporary folder, which lasts as long as its session. */
export const temporaryOf = (scratch: string): string => physicalPath(scratch, "tmp");

/** Whether the agent is to be confined, if this machine can. */
export const wantsSandbox = ({ mode, readOnly, unconfined }: OpenOptions): boolean =>
  !unconfined && (mode !== "full" || !!readOnly);

/** Whether an agent that is to be confined will be. `network` is what its sandbox must have. */
export const getsSandbox = (options: OpenOptions, env: Env, network = options.reach.network): boolean =>
  wantsSandbox(options) && (canConfine(env, network) || machineIsSandbox(options.reach));

/** The host for an agent's requests. One that may change nothing is refused here, with or without a sandbox. */
export function refusingChanges(host: AgentHost, { readOnly }: OpenOptions): AgentHost {
  const changes = (ask: Ask): boolean =>
    ask.kind === "permission" && (ask.action === "edit" || (ask.action === "command" && !ask.sandboxed));
  if (!readOnly) return host;
  return {
    emit: (event) => host.emit(event),
    ask: async (ask, signal) => (changes(ask) ? READ_ONLY : host.ask(ask, signal)),
  };
}

/** Names one exact command, however its program is spelled. */
const keyOf = ([program = "", ...args]: string[]): string => commandLine([basename(program), ...args]);

/** The repository that git would work on. */
function repositoryAt(cwd: string, args: string[]): string {
  let folder = resolve(cwd, ...args.filter((_, at) => args[at - 1] === "-C"));
  while (folder !== "/" && !existsSync(join(folder, ".git"))) folder = dirname(folder);
  return folder;
}

/**
 * What every agent's sandbox has in common: its reach, its environment, and the way out by asking. An adapter applies
 * it to the whole process, to each command, or through the vendor's own sandbox.
 */
export class Confinement {
  /** Private files of this process's, which the sandbox can only read. */
  readonly folder: string;
  readonly temporary: string;
  readonly reach: Reach;
  /** The options' own, with what the agent must know of the sandbox. */
  readonly instructions: string;
  /** The host, for requests of the agent's. It tells which of them would leave the sandbox, and lets those out. */
  readonly host: AgentHost;
  /** An adapter turns it off where the user's settings for the vendor say so. */
  network: boolean;
  readonly #relay: Relay;
  /** What the user has just allowed to leave, each for one run in this turn: a whole command, or an errand's name. */
  #allowed: string[] = [];

  constructor(
    private readonly options: OpenOptions,
    private readonly daemon: AgentHost,
  ) {
    const { scratch, reach, readOnly, env } = options;
    this.temporary = temporaryOf(scratch);
    mkdirSync(this.temporary, { recursive: true });
    this.folder = mkdtempSync(join(dirname(this.temporary), "sandbox-"));
    this.#relay = new Relay(this.folder, env, (call) => this.#carryOut(call));
    this.reach = widened(reach, {
      writable: [this.temporary, this.#relay.calls],
      protected: [scratch, ...(readOnly ? [reach.worktree, reach.gitDir] : [])],
    });
    this.network = reach.network;
    this.instructions = `${options.instructions}\n\n${readOnly ? READ_ONLY_INSTRUCTIONS : INSTRUCTIONS}`;
    this.host = {
      ask: (ask, signal) => this.#ask(ask, signal),
      emit: (event) => {
        if (event.type === "result" || event.type === "failure") this.#allowed = [];
        daemon.emit(event);
      },
    };
  }

  /** The agent's environment, with the relay's commands first on PATH. */
  withRelay(env: Env): Env {
    return { ...env, PATH: `${this.#relay.bin}:${env.PATH ?? "/usr/bin:/bin"}` };
  }

  /** How the environment inside differs from `env`. */
  variables(env: Env, reach = this.reach): Env {
    const advice = `this push needs the user's consent, so run it as: ${join(this.#relay.bin, OUTSIDE)} git push`;
    return variablesOf(reach, env, { settings: this.folder, temporary: this.temporary }, advice);
  }

  /** The words that start a program of `env` in codiva's own sandbox. One that `lasts` may run as long as the agent. */
  wrapper(env: Env, reach = this.reach, { lasts = false } = {}): string[] {
    const rules = lasts && process.platform === "linux" ? forLastingProcess(rulesOf(reach)) : rulesOf(reach);
    const walls = { rules, network: reach.network, sockets: true };
    const isLeftToMachine = machineIsSandbox(reach) && !canConfine(this.options.env, reach.network);
    return [
      ...withVariables(this.variables(env, reach)),
      ...(isLeftToMachine ? [] : wrapperOf(walls, this.options.env)),
    ];
  }

  /** Writes or replaces a script that starts its arguments in codiva's own sandbox, and returns its path. */
  launcher(env: Env, reach = this.reach, { lasts = true } = {}): string {
    const path = join(this.folder, lasts ? "confine" : "confine-command");
    const wrapper = this.wrapper(env, { ...reach, network: this.network }, { lasts });
    writeWhole(path, `#!/bin/sh\nexec ${wrapper.map(quoted).join(" ")} "$@"\n`, 0o700);
    return path;
  }

  /** Puts a script first on the PATH of the agent's commands. */
  addProgram(name: string, script: string): void {
    writeFileSync(join(this.#relay.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  }

  with(limits: Partial<Limits>): Reach {
    return widened(this.reach, limits);
  }

  /** Whether the command names something that leaves the sandbox only by asking. */
  leaves(command: string): boolean {
    return this.#errandsIn(command).length > 0;
  }

  /** The words that run a command outside, once, from inside the sandbox. The user must have allowed it. */
  letOut(command: string, cwd = this.options.cwd): string[] {
    const shell = findProgram("bash", this.options) ?? "/bin/sh";
    const args = [shell, "-c", `cd ${quoted(cwd)} || exit\n${command}`];
    this.#allowed.push(keyOf([OUTSIDE, ...args]));
    return [join(this.#relay.bin, OUTSIDE), ...args];
  }

  /** Whether it forces a delete of anything but plainly named files in the worktree or the temporary folder. */
  deletesElsewhere(command: string, cwd = this.options.cwd): boolean {
    const isInside = ({ text, value }: Word): boolean => {
      const bare = text.replaceAll('"', "").replace(/^\$TMPDIR\//, "");
      const isPattern = /^[\w./*?-]+$/.test(bare);
      const path = resolve(cwd, value ?? (isPattern ? bare : "/"));
      return [this.reach.worktree, this.temporary].some((folder) => isWithin(folder, dirname(path)));
    };
    return programsIn(command).some(([program, ...args]) => {
      const targets = args.filter(({ text }) => !text.startsWith("-"));
      const forces = args.some(({ text }) => /^(-[a-zA-Z]*[rRf]|--force|--recursive)/.test(text));
      return /(^|\/)rm$/.test(program?.text ?? "") && forces && !targets.every(isInside);
    });
  }

  async close(): Promise<void> {
    await this.#relay.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #isFree({ onlyReads }: Errand): boolean {
    return onlyReads && this.network;
  }

  #errandsIn(command: string): string[] {
    return programsIn(command).flatMap((words) => {
      const texts = words.map(({ text, value }) => value ?? text);
      const errand = errandOf(texts);
      if (!errand || this.#isFree(errand)) return [];
      return words.every(({ value }) => value !== null) ? keyOf(texts) : errand.name;
    });
  }

  /** The user is asked before the command starts, since an agent gives up on a command that waits too long. */
  async #ask(ask: Ask, signal?: AbortSignal): Promise<Reply> {
    if (ask.kind !== "permission") return this.daemon.ask(ask, signal);
    const isTemporary = (path: string): boolean =>
      [physicalPath(this.options.cwd, path), resolve(this.options.cwd, path)].every((one) =>
        isWithin(this.temporary, physicalPath("/", one)),
      );
    if (ask.paths?.length && ask.paths.every(isTemporary) && !ask.needsPerson) return { kind: "allow", unasked: true };
    const errands = this.#errandsIn(ask.command ?? "");
    if (errands.length === 0) return this.daemon.ask(ask, signal);
    const reply = await this.daemon.ask({ ...ask, sandboxed: false }, signal);
    if (reply.kind === "allow") this.#allowed.push(...errands);
    return reply;
  }

  async #carryOut({ cwd, words, signal, run }: RelayedCall): Promise<Outcome> {
    const errand = errandOf(words);
    const [program, ...args] = words;
    // A project's tests may push between repositories of their own.
    if (!errand || (program === "git" && repositoryAt(cwd, args) !== this.reach.worktree)) return "inside";
    const session = withoutRepositoryVariables(this.options.env);
    const env = { ...session, PATH: usersPath(session), GIT_TERMINAL_PROMPT: "0" };
    // gh runs git, which in a repository that the agent made would run what the agent chose.
    if (this.#isFree(errand)) return run(words, this.options.cwd, env);

    const at = [keyOf(words), errand.name].map((key) => this.#allowed.indexOf(key)).find((index) => index >= 0);
    if (at === undefined) {
      const command = commandLine(words);
      const ask = { kind: "permission", action: "command", tool: OUTSIDE, text: command, command } as const;
      const reply = await this.daemon.ask({ ...ask, sandboxed: false }, signal);
      if (reply.kind !== "allow") throw new Error(denialText(reply));
    } else this.#allowed.splice(at, 1);

    const argv = program === OUTSIDE ? args : words;
    if (argv[0] !== "git" && argv[0] !== "gh") return run(argv, cwd, session);
    const { worktree, gitDir } = this.reach;
    const hooks = await hooksFolderOf({ cwd: this.options.env.CODIVA_ROOT ?? worktree, env });
    await using confined = await confineHooks({ cwd: worktree, gitDir, env }, hooks, this.options.reach, session);
    const { place } = confined;
    // Noting an upstream would replace the repository's `config`, and a running sandbox guards only the old file.
    const config = { ...place.config, "core.hooksPath": place.hooks ?? "/dev/null", "push.autoSetupRemote": "false" };
    const kept =
      errandOf(argv)?.name === "git push" ? argv.filter((word) => !/^(-u|--set-upstream)$/.test(word)) : argv;
    return await run(kept, cwd, { ...env, GIT_CONFIG_PARAMETERS: configParameters(Object.entries(config)) });
  }
}
