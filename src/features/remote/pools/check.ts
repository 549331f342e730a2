import { CodedError, notice, noticeOf } from "../../../i18n/errors.ts";
import type { Notice } from "../../../model/notice.ts";
import { capacityOf, type Settings } from "../../../model/settings.ts";
import { background } from "../../../platform/faults.ts";
import type { Env } from "../../../platform/paths.ts";
import { run } from "../../../platform/process.ts";
import type { PoolCheck } from "../../../protocol/pools.ts";
import { readPool } from "./definition.ts";
import { Job } from "./job.ts";
import { Kubectl } from "./kubectl.ts";
import { deadlineFor, jobManifest } from "./manifest.ts";
import type { Slots } from "./slots.ts";

/** Time for a new node, and for a large image. */
const PATIENCE_SECONDS = 180;
/** A pod that the cluster complains of gets this long to get over it. */
const TROUBLE_MS = 10_000;
const COMMAND_MS = 60_000;

/** Ends the wait for a pod, with the cluster's latest reason. */
function patience(pool: string, gone: AbortSignal): Disposable & { signal: AbortSignal; waiting(why: Notice): void } {
  const late = new AbortController();
  let latest = notice("podStarting", { pool });
  const giveUpAfter = (ms: number): Timer => setTimeout(() => late.abort(new CodedError(latest)), ms);
  const timers = [giveUpAfter(PATIENCE_SECONDS * 1000)];
  return {
    signal: AbortSignal.any([late.signal, gone]),
    waiting(why) {
      latest = why;
      if (why.code !== "podStarting") timers.push(giveUpAfter(why.code === "poolBusy" ? 0 : TROUBLE_MS));
    },
    [Symbol.dispose]: () => timers.forEach(clearTimeout),
  };
}

async function lookInside(pool: string, prefix: string[], env: Env): Promise<NonNullable<PoolCheck["pod"]>> {
  const inPod = async (...argv: string[]): Promise<string> => {
    const { code, stdout, stderr } = await run([...prefix, ...argv], { cwd: "/", env, timeoutMs: COMMAND_MS });
    if (code === 0) return stdout.toString();
    throw new CodedError(
      notice("podCommandFailed", { pool, command: argv.join(" "), message: stderr.trim().slice(-500) }),
    );
  };
  const versionIn = (text: string): string | null => /\d+\.\d+\.\d+\S*/.exec(text)?.[0] ?? null;
  const [codiva, git, agents] = await Promise.all([
    inPod("codiva", "--version"),
    inPod("git", "--version"),
    inPod("codiva", "agents", "--json"),
  ]);
  const listed: { id: string; state: string }[] = JSON.parse(agents);
  const agentsIn = (wanted: string): string[] =>
    listed.flatMap(({ id, state }) => (state === wanted ? String(id) : []));
  return {
    codiva: versionIn(codiva),
    git: versionIn(git),
    ready: agentsIn("ready"),
    signedOut: agentsIn("signed_out"),
  };
}

/** Takes a Job through all that a session's goes through, and so tries every right that a pool needs. */
export async function checkPool(
  pool: string,
  { settings, slots, env, gone }: { settings: Settings; slots: Slots; env: Env; gone: AbortSignal },
): Promise<PoolCheck> {
  const key = `doctor-${crypto.randomUUID().slice(0, 8)}`;
  let created: Job | undefined;
  const tryPod = async (): Promise<PoolCheck> => {
    const { target, template } = await readPool(pool, settings, env);
    if (!slots.hasRoom(pool))
      return { problem: notice("poolFull", { pool, maxPods: capacityOf(pool, settings) }), pod: null };
    slots.hold(pool, key);
    const kubectl = new Kubectl(target, env);
    const job = new Job(kubectl, key, template.container);
    using options = patience(pool, gone);
    await job.create(jobManifest(template, key, PATIENCE_SECONDS), options);
    created = job;
    const prefix = await job.started(options);
    await job.setDeadline(deadlineFor(PATIENCE_SECONDS, PATIENCE_SECONDS));
    await job.warning();
    return { problem: await job.whyLost(), pod: await lookInside(pool, prefix, env) };
  };
  const check = await tryPod().catch((error): PoolCheck => ({ problem: noticeOf(error), pod: null }));
  await created?.delete().catch((error) => {
    check.problem ??= noticeOf(error);
  });
  background(Promise.resolve(created?.podGone()).then(() => slots.free(key)));
  return check;
}
