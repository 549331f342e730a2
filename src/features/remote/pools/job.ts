import { setTimeout as sleep } from "node:timers/promises";
import { CodedError, hasCode, notice, noticeOf } from "../../../i18n/errors.ts";
import type { Notice } from "../../../model/notice.ts";
import { within } from "../../../platform/within.ts";
import type { Kubectl } from "./kubectl.ts";
import { jobName, labelsOf } from "./manifest.ts";
import { type ClusterEvent, isRunning, jobEnd, latestWarning, podEnd, podWait, type Resource } from "./reasons.ts";

export interface Waiting {
  signal: AbortSignal;
  waiting(why: Notice): void;
}

/** Most pods are running by then, and so cost no further request. */
const FIRST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 15_000;

const longer = (pause: number): number => Math.min(pause * 1.5, LONGEST_PAUSE_MS);
export const mayPass = (error: unknown): boolean => hasCode(error, "poolBusy") || hasCode(error, "programTimedOut");

/** One Job of codiva's, with its one pod. */
export class Job {
  readonly #selector: string;
  readonly #pool: string;

  constructor(
    private readonly kubectl: Kubectl,
    private readonly key: string,
    private readonly container: string,
  ) {
    const labels = Object.entries(labelsOf(key)).map((label) => label.join("="));
    this.#selector = `--selector=${labels.join(",")}`;
    this.#pool = kubectl.target.pool;
  }

  /** Waits while the cluster cannot be reached. It is no fault if the Job is there already. */
  async create(manifest: object, { signal, waiting }: Waiting): Promise<void> {
    for (let pause = FIRST_PAUSE_MS; ; pause = longer(pause)) {
      signal.throwIfAborted();
      try {
        await this.kubectl.run(["create", "--filename=-"], manifest);
        return;
      } catch (error) {
        if (/\(AlreadyExists\)/.test(String(noticeOf(error).params?.message))) return;
        if (!mayPass(error)) throw error;
        waiting(noticeOf(error));
      }
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  }

  /** Resolves, once the pod runs, with the start of a command line that runs in it. */
  async started({ signal, waiting }: Waiting): Promise<string[]> {
    const outcome = Promise.withResolvers<string>();
    const see = (pod: Resource): void => {
      const [end, wait] = [podEnd(this.#pool, pod, this.container), podWait(this.#pool, pod)];
      if (end) outcome.reject(new CodedError(end));
      else if (isRunning(pod, this.container)) outcome.resolve(pod.metadata.name);
      else if (wait && !isOver) waiting(wait);
    };
    const onAbort = (): void => outcome.reject(signal.reason);
    // A watch tells at once of a pod that exists. A Job that can make none, as over quota, is only found by looking.
    const look = async (): Promise<undefined> => {
      const { job, pod } = await this.#read();
      const end = jobEnd(this.#pool, job, pod, this.container);
      if (end) throw new CodedError(end);
      if (pod) see(pod);
      if (pod && (podWait(this.#pool, pod) || isRunning(pod, this.container))) return;
      const warning = await this.warning(pod);
      if (!isOver) waiting(warning ?? notice("podStarting", { pool: this.#pool }));
    };
    const unlessPassing = (error: unknown): undefined => {
      if (!mayPass(error)) throw error;
      if (!isOver) waiting(noticeOf(error));
    };

    signal.throwIfAborted();
    let isOver = false;
    let watch = this.kubectl.watch("pods", this.#selector, see);
    signal.addEventListener("abort", onAbort);
    try {
      for (let pause = FIRST_PAUSE_MS; ; pause = longer(pause)) {
        const pod =
          (await within(pause, outcome.promise)) ??
          (await Promise.race([outcome.promise, look().catch(unlessPassing)]));
        if (pod) return this.kubectl.command("exec", "--stdin", `--container=${this.container}`, pod, "--");
        if (!watch.hasEnded()) continue;
        watch[Symbol.dispose]();
        watch = this.kubectl.watch("pods", this.#selector, see);
      }
    } finally {
      isOver = true;
      signal.removeEventListener("abort", onAbort);
      watch[Symbol.dispose]();
    }
  }

  /** The cluster's latest complaint about that pod, or with none, about the Job. */
  async warning(pod?: Resource): Promise<Notice | null> {
    const about = `--field-selector=type=Warning,involvedObject.name=${pod?.metadata.name ?? jobName(this.key)}`;
    return latestWarning(this.#pool, await this.kubectl.list<ClusterEvent>("events", about));
  }

  async whyLost(): Promise<Notice | null> {
    const { job, pod } = await this.#read();
    return jobEnd(this.#pool, job, pod, this.container);
  }

  async setDeadline(activeDeadlineSeconds: number): Promise<void> {
    const patch = JSON.stringify({ spec: { activeDeadlineSeconds } });
    await this.kubectl.run(["patch", "job", jobName(this.key), "--type=merge", `--patch=${patch}`]);
  }

  async delete(): Promise<void> {
    await this.kubectl.run(["delete", "jobs", this.#selector, "--cascade=background", "--wait=false"]);
  }

  /** A pod on a node that has died can take for ever to go, so this gives up after the usual time for stopping. */
  async podGone(): Promise<void> {
    await this.kubectl.run(["wait", "pods", this.#selector, "--for=delete", "--timeout=40s"]).catch(() => {});
  }

  async #read(): Promise<{ job?: Resource; pod?: Resource }> {
    const found = await this.kubectl.list<Resource>("jobs,pods", this.#selector);
    return { job: found.find(({ kind }) => kind === "Job"), pod: found.find(({ kind }) => kind === "Pod") };
  }
}
