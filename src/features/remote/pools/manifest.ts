import type { Container, PodTemplate } from "./template.ts";

/** A Job and its pod are found by these alone, so nothing that codiva did not make is ever touched. */
export const labelsOf = (key: string): Record<string, string> => ({
  "app.kubernetes.io/managed-by": "codiva",
  "codiva/claim": key,
});

export const jobName = (key: string): string => `codiva-${key}`;

/** The deadline is renewed whenever this share of the time for abandoning a pod has passed. */
export const RENEWAL_SHARE = 0.25;

/**
 * `daemon hold` ends by itself when its owner stays away. The Job's deadline also ends a pod that never started, or
 * that a sidecar keeps alive.
 */
export const deadlineFor = (ageSeconds: number, abandonAfterSeconds: number): number =>
  Math.ceil(ageSeconds + abandonAfterSeconds * (1 + 2 * RENEWAL_SHARE));

/**
 * The shell is process 1, so it reaps orphans, and it must itself answer the signal to stop. If `hold` fails, the pod
 * stays: it may have work in it, and the link to it tells better than an exit code what is wrong.
 */
const HOLD = 'trap "exit 143" TERM; { codiva daemon hold "$1" || sleep "$1"; } & wait $!';

/** A pod that an autoscaler moved would lose the work that is not home yet. */
const STAYS_PUT = { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true" };

export function jobManifest(template: PodTemplate, key: string, abandonAfterSeconds: number): object {
  const { labels, annotations, spec } = template;
  const seconds = Math.ceil(abandonAfterSeconds);
  const running = (container: Container): Container => ({
    ...container,
    command: ["sh", "-c", HOLD, "codiva", String(seconds)],
    args: undefined,
    // These were written for the command that this one replaces.
    livenessProbe: undefined,
    readinessProbe: undefined,
    startupProbe: undefined,
    terminationMessagePolicy: "FallbackToLogsOnError",
  });
  const containers = spec.containers.map((one) => (one.name === template.container ? running(one) : one));
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: jobName(key), labels: { ...labels, ...labelsOf(key) } },
    spec: {
      // A new pod would have neither the files nor the conversation, so only codiva starts one.
      backoffLimit: 0,
      // With this the Job still tells of an eviction when the pod is gone.
      podFailurePolicy: { rules: [{ action: "FailJob", onPodConditions: [{ type: "DisruptionTarget" }] }] },
      activeDeadlineSeconds: deadlineFor(0, seconds),
      ttlSecondsAfterFinished: seconds,
      template: {
        metadata: { labels: { ...labels, ...labelsOf(key) }, annotations: { ...STAYS_PUT, ...annotations } },
        spec: { ...spec, containers, restartPolicy: "Never" },
      },
    },
  };
}
