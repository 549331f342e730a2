import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import type { Subprocess } from "bun";
import { refusal } from "../i18n/errors.ts";
import { isWithin } from "./files.ts";
import { endProcessTree, guardGroup, newMark, OWNER_VARIABLE, releaseGroup } from "./guard.ts";
import { signalGroup } from "./leftovers.ts";
import { forgetProcessTree, labelProcessTree } from "./lineage.ts";
import { type Listener, listenersOf } from "./listeners.ts";
import type { Env } from "./paths.ts";
import { lowerPriority } from "./priority.ts";

export interface Place {
  cwd: string;
  /** The child's whole environment: it inherits nothing from this process. */
  env: Env;
}

/** An entry of PATH that is relative, or inside a session's worktree, would find a program that an agent wrote. */
export function usersPath(env: Env): string {
  const { CODIVA_WORKTREE: worktree, CODIVA_ROOT: checkout = "/" } = env;
  const usersOwn = (entry: string): string =>
    worktree && isWithin(worktree, entry) ? checkout + entry.slice(worktree.length) : entry;
  return (env.PATH ?? "/usr/bin:/bin").split(":").filter(isAbsolute).map(usersOwn).join(":");
}

export const findProgram = (program: string, { cwd, env }: Place): string | null =>
  Bun.which(program, { PATH: usersPath(env), cwd });

function resolveCommand([program = "", ...args]: readonly string[], place: Place): string[] {
  if (!existsSync(place.cwd)) throw refusal("folderMissing", { path: place.cwd });
  const path = findProgram(program, place);
  if (!path) throw refusal("programMissing", { program });
  return [path, ...args];
}

/** Holds a program back until a line comes, so that it starts nothing before it is guarded, tainted and made nice. */
const HOLD = ["/bin/sh", "-c", 'read -r _ && exec "$@"', "codiva-gate"];

export interface ProcessTree {
  process: Subprocess<"pipe", "pipe", "pipe">;
  /** Ends the process and all that it started, and resolves once they are gone. Safe to call twice. */
  end(): Promise<void>;
  /** The ports on which it and all that it started listen now. */
  listeners(options?: { withRoot: boolean }): Promise<Listener[]>;
}

/**
 * Starts an agent or a script in its own Unix session and process group, with no terminal and a low priority.
 * It and its descendants end with this process. Always call `end`, also after it has exited.
 * Given a descriptor as `stdout`, it writes there, and `process.stdout` is no stream.
 */
export function startProcessTree(argv: readonly string[], place: Place, stdout?: number): ProcessTree {
  const mark = newMark();
  const child = Bun.spawn([...HOLD, ...resolveCommand(argv, place)], {
    cwd: place.cwd,
    env: { ...place.env, [OWNER_VARIABLE]: mark },
    stdio: ["pipe", (stdout ?? "pipe") as "pipe", "pipe"],
    detached: true,
  });
  guardGroup(child.pid);
  labelProcessTree(child.pid, place.env.CODIVA_SESSION ?? "");
  const stopLowering = lowerPriority(child.pid, place.env);
  child.stdin.write("\n");
  child.stdin.flush();
  let ended: Promise<void> | undefined;
  const end = async (): Promise<void> => {
    await endProcessTree(child.pid, mark);
    await child.exited;
    releaseGroup(child.pid);
    forgetProcessTree(child.pid);
    stopLowering();
  };
  return {
    process: child,
    end: () => (ended ??= end()),
    listeners: (options) => listenersOf(child.pid, mark, options),
  };
}

export interface RunOptions extends Place {
  input?: string | Uint8Array | Blob;
  /** Reads the output as it comes, where not all of it is to be kept. */
  read?(stdout: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<Buffer>;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface RunResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Git can leave a lock file behind if a signal meets it in one of its quick steps, so it may first finish by itself. */
const ABORT_GRACE_MS = 2000;
/** What a hook leaves running in the background may hold stderr open long after the command has ended. */
const STDERR_GRACE_MS = 500;

async function stderrOf(child: Subprocess<"ignore" | Uint8Array | Blob, "pipe", "pipe">): Promise<string> {
  const chunks: Uint8Array[] = [];
  const read = (async () => {
    for await (const chunk of child.stderr) chunks.push(chunk);
  })();
  await child.exited;
  const late = Promise.withResolvers<void>();
  const timer = setTimeout(() => setImmediate(late.resolve), STDERR_GRACE_MS);
  await Promise.race([read, late.promise]);
  clearTimeout(timer);
  return Buffer.concat(chunks).toString();
}

const readAll = async (stream: ReadableStream): Promise<Buffer> =>
  Buffer.from(await new Response(stream).arrayBuffer());

/** Runs a short command, such as git or gh, to its end. With no terminal, it cannot hang on a prompt. */
export async function run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
  const { cwd, env, input, read = readAll, timeoutMs, signal } = options;
  signal?.throwIfAborted();
  const child = Bun.spawn(resolveCommand(argv, options), {
    cwd,
    env,
    stdio: [typeof input === "string" ? Buffer.from(input) : (input ?? "ignore"), "pipe", "pipe"],
    detached: true,
  });
  const stopped = Promise.withResolvers<never>();
  let reason: unknown;
  const stop = (cause: unknown): void => {
    reason = cause;
    // SIGTERM first, on which git removes its lock files.
    signalGroup(child.pid, "SIGTERM");
    setTimeout(() => signalGroup(child.pid, "SIGKILL"), 1000).unref();
    child.exited.then(() => stopped.reject(reason));
  };
  const program = basename(argv[0] ?? "");
  const timer = setTimeout(() => stop(refusal("programTimedOut", { program, seconds: timeoutMs / 1000 })), timeoutMs);
  let grace: Timer | undefined;
  const onAbort = (): void => {
    reason = signal?.reason;
    grace = setTimeout(() => stop(reason), ABORT_GRACE_MS);
  };
  signal?.addEventListener("abort", onAbort);
  try {
    const [stdout, stderr, code] = await Promise.race([
      Promise.all([read(child.stdout), stderrOf(child), child.exited]),
      stopped.promise,
    ]);
    if (reason) throw reason;
    return { code, stdout, stderr };
  } finally {
    clearTimeout(timer);
    clearTimeout(grace);
    signal?.removeEventListener("abort", onAbort);
  }
}
