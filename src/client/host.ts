import { CodedError, refusal } from "../i18n/errors.ts";
import { SettingsSource } from "../platform/config/source.ts";
import { type Env, pathsOf } from "../platform/paths.ts";
import { findProgram, type Place } from "../platform/process.ts";
import { HEARTBEAT_MS, MISSED_BEATS, type Opening, type Receiver, type Wire, type WireOptions } from "./wire.ts";

/** Before the first byte, ssh may be waiting for a passphrase or a touch of a key. */
const MISSED_BEATS_AT_START = 20;
const COMMAND_NOT_FOUND = 127;

function splitHost(host: string): { name: string; folder: string | undefined } {
  const colon = host.indexOf(":");
  return colon < 0
    ? { name: host, folder: undefined }
    : { name: host.slice(0, colon), folder: host.slice(colon + 1) || undefined };
}

function commandOf(name: string, env: Env): string[] {
  const settings = new SettingsSource(pathsOf(env).config);
  const { hosts } = settings.current();
  const command = Object.hasOwn(hosts, name) && hosts[name];
  if (command) return command;
  const problem = settings.problem();
  throw problem ? new CodedError(problem) : refusal("hostUnknown", { host: name, known: Object.keys(hosts) });
}

function explainExit(host: string, code: number, stderr: string, wasUp: boolean): CodedError {
  const message = stderr.trim().split(/\r?\n/).slice(-3).join(" ");
  if (wasUp) return refusal("hostLinkLost", { host, message });
  if (code === COMMAND_NOT_FOUND || /codiva.*not found|not found: codiva/.test(message)) {
    return refusal("hostLacksCodiva", { host, message });
  }
  return refusal("hostUnreachable", { host, message: message || `exit ${code}` });
}

interface HostOptions extends Place, WireOptions {
  app?: boolean;
  /** In place of the one in the `hosts` setting. */
  prefix?: string[];
}

/** Runs `codiva daemon connect` on another machine. Its command line is fixed: ssh hands it to a shell. */
export function openHost(host: string, options: HostOptions, receiver: Receiver): Wire {
  const { env, cwd, app, start = true, purpose, heartbeatMs = HEARTBEAT_MS } = options;
  const { name, folder } = splitHost(host);
  const [program = "", ...args] = options.prefix ?? commandOf(name, env);
  const path = findProgram(program, { cwd, env });
  if (!path) throw refusal("programMissing", { program });
  const child = Bun.spawn([path, ...args, "codiva", "daemon", "connect"], {
    cwd,
    env,
    stdio: ["pipe", "pipe", "pipe"],
    // With a terminal, ssh could put a password prompt in the middle of the app.
    detached: app,
  });

  let wasUp = false;
  let isOver = false;
  let missed = 0;
  let stderr = "";
  const end = (cause?: Error): void => {
    if (isOver) return;
    isOver = true;
    clearInterval(watchdog);
    child.kill();
    child.unref();
    // A shared ssh connection can hold these pipes long after the command has gone.
    for (const reader of [output, errors]) reader.cancel().catch(() => {});
    receiver.end(cause);
  };
  const watchdog = setInterval(() => {
    if (++missed > (wasUp ? MISSED_BEATS : MISSED_BEATS_AT_START)) end(refusal("hostSilent", { host: name }));
  }, heartbeatMs);

  const output = child.stdout.getReader();
  const errors = child.stderr.pipeThrough(new TextDecoderStream()).getReader();
  const readErrors = async (): Promise<void> => {
    for (let part = await errors.read(); !part.done; part = await errors.read()) {
      stderr = (stderr + part.value).slice(-2000);
    }
  };
  const readOutput = async (errorsRead: Promise<void>): Promise<void> => {
    for (let part = await output.read(); !part.done; part = await output.read()) {
      wasUp ||= Buffer.from(part.value).includes('"jsonrpc"');
      missed = 0;
      receiver.data(part.value);
    }
    const code = await child.exited;
    await Promise.race([errorsRead, Bun.sleep(200)]);
    end(wasUp && code === 0 ? undefined : explainExit(name, code, stderr, wasUp));
  };
  readOutput(readErrors()).catch(end);

  const send = async (bytes: string | Uint8Array): Promise<void> => {
    await Promise.all([child.stdin.write(bytes), child.stdin.flush()]);
  };
  // A broken pipe is explained by the command's exit.
  const write = (bytes: string | Uint8Array): void => void send(bytes).catch(() => {});
  write(`${JSON.stringify({ folder, start, purpose, heartbeatMs } satisfies Opening)}\n`);
  return { write, close: () => end() };
}
