// Why a pod is not running, in the cluster's own words.
import { notice } from "../../../i18n/errors.ts";
import type { Notice } from "../../../model/notice.ts";
import { clip } from "../../../model/text.ts";

interface Reason {
  reason?: string;
  message?: string;
}

interface Condition extends Reason {
  type: string;
  status: string;
}

interface ContainerStatus {
  name: string;
  state?: { waiting?: Reason; running?: object; terminated?: Reason & { exitCode: number } };
}

/** A pod or a Job. */
export interface Resource {
  kind: string;
  metadata: { name: string; deletionTimestamp?: string };
  status?: Reason & {
    phase?: string;
    conditions?: Condition[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

export interface ClusterEvent extends Reason {
  lastTimestamp?: string | null;
  eventTime?: string | null;
}

/** The pod is on its way, and nothing is wrong. */
const ORDINARY_WAIT = /^(ContainerCreating|PodInitializing)$/;
/** The kubelet would try these for ever, to no end. */
const HOPELESS_WAIT = /^(InvalidImageName|ErrImageNeverPull)$/;

const wordsOf = ({ reason, message }: Reason): string =>
  clip([reason, message?.trim()].filter(Boolean).join(": "), 1000).replace(/\s*\n\s*/g, " ");

const conditionOf = (resource: Resource | undefined, type: RegExp, status = "True"): Condition | undefined =>
  resource?.status?.conditions?.find((one) => type.test(one.type) && one.status === status);

const statusesOf = ({ status }: Resource): ContainerStatus[] => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

const stateOf = (pod: Resource, container: string): ContainerStatus["state"] =>
  statusesOf(pod).find(({ name }) => name === container)?.state;

export const isRunning = (pod: Resource, container: string): boolean =>
  stateOf(pod, container)?.running !== undefined && !pod.metadata.deletionTimestamp;

function causeOfEnd(pod: Resource, container: string): Reason | undefined {
  const hasFailed = pod.status?.phase === "Failed";
  if (hasFailed && pod.status?.reason) return pod.status;
  const disruption = conditionOf(pod, /^DisruptionTarget$/);
  if (disruption) return disruption;
  const states = statusesOf(pod).flatMap(({ state }) => state ?? []);
  const exit =
    stateOf(pod, container)?.terminated ??
    (hasFailed ? states.find(({ terminated }) => terminated?.exitCode)?.terminated : undefined);
  // A pod that is deleted also exits, which says nothing.
  if (exit && (exit.reason === "OOMKilled" || !pod.metadata.deletionTimestamp))
    return { reason: `${exit.reason ?? "Error"} (exit ${exit.exitCode})`, message: exit.message };
  return states.find(({ waiting }) => HOPELESS_WAIT.test(waiting?.reason ?? ""))?.waiting;
}

/** Null while it runs, or yet may. */
export function podEnd(pool: string, pod: Resource, container: string): Notice | null {
  const cause = causeOfEnd(pod, container);
  if (cause) return notice("podEnded", { pool, reason: wordsOf(cause) });
  return pod.metadata.deletionTimestamp ? notice("podDeleted", { pool }) : null;
}

/** `job` and `pod` are undefined where the cluster has none. */
export function jobEnd(
  pool: string,
  job: Resource | undefined,
  pod: Resource | undefined,
  container: string,
): Notice | null {
  const failure = conditionOf(job, /^(Failed|FailureTarget)$/);
  if (failure?.reason === "DeadlineExceeded" || conditionOf(job, /^Complete$/)) return notice("podAbandoned", { pool });
  if (pod) return podEnd(pool, pod, container);
  if (failure?.reason === "PodFailurePolicy") return notice("podEvicted", { pool, reason: failure.message ?? "" });
  return failure || !job || job.metadata.deletionTimestamp ? notice("podDeleted", { pool }) : null;
}

/** Null if the pod itself tells of no trouble. Its events may. */
export function podWait(pool: string, pod: Resource): Notice | null {
  const waits = statusesOf(pod).flatMap(({ state }) => state?.waiting ?? []);
  const cause =
    conditionOf(pod, /^PodScheduled$/, "False") ?? waits.find(({ reason }) => !ORDINARY_WAIT.test(reason ?? ""));
  return cause ? notice("podPending", { pool, reason: wordsOf(cause) }) : null;
}

export function latestWarning(pool: string, events: ClusterEvent[]): Notice | null {
  const timeOf = ({ lastTimestamp, eventTime }: ClusterEvent): string => lastTimestamp ?? eventTime ?? "";
  const latest = events.toSorted((a, b) => timeOf(a).localeCompare(timeOf(b))).at(-1);
  // Each try names another pod, which would make a new note of the same news.
  const message = latest?.message?.replace(
    /^(\(combined from similar events\): )?(Error creating: pods "[^"]*" is forbidden: )?/,
    "",
  );
  return latest ? notice("podPending", { pool, reason: wordsOf({ reason: latest.reason, message }) }) : null;
}
