// What a pool decides without asking a cluster.
import { expect, test } from "bun:test";
import { stringify } from "yaml";
import { readPool } from "../../src/features/remote/pools/definition.ts";
import { jobManifest } from "../../src/features/remote/pools/manifest.ts";
import { jobEnd } from "../../src/features/remote/pools/reasons.ts";
import { Slots } from "../../src/features/remote/pools/slots.ts";
import { readPodTemplate } from "../../src/features/remote/pools/template.ts";
import { describe } from "../../src/i18n/describe.ts";
import { noticeOf } from "../../src/i18n/errors.ts";
import { createRepository } from "../support/repository.ts";

const spec = { containers: [{ name: "agent", image: "mine:1" }] };
const pod = (more: object = {}) => ({ apiVersion: "v1", kind: "Pod", spec: { ...spec, ...more } });

/** The pod of the Job that a file makes, or the sentence that refuses the file. */
async function podFrom(content: string | Uint8Array | object) {
  await using r = await createRepository();
  r.write("pod.yaml", typeof content === "string" || content instanceof Uint8Array ? content : stringify(content));
  return await readPodTemplate(r.path("pod.yaml")).then(
    (template) => JSON.parse(JSON.stringify(jobManifest(template, "k3f9-abcdef", 60))).spec.template,
    (error) => describe(noticeOf(error)),
  );
}

test.each([
  ["JSON with tabs", JSON.stringify(pod(), null, "\t")],
  ["YAML from Windows", `\ufeff---\n# mine\n${stringify(pod())}---\n`.replaceAll("\n", "\r\n")],
  ["a PodTemplate", { kind: "PodTemplate", template: { spec } }],
  ["a Job", { kind: "Job", spec: { template: { spec } } }],
  ["a List of one", { kind: "List", items: [pod()] }],
  ["only a spec", { spec }],
  ["only containers", spec],
  [
    "a pod that was saved from a cluster",
    {
      metadata: { name: "x", uid: "1", labels: { "batch.kubernetes.io/job-name": "x" }, creationTimestamp: null },
      spec: {
        containers: [{ ...spec.containers[0], command: ["sleep"], args: ["infinity"], livenessProbe: {} }],
        nodeName: "node-7",
        restartPolicy: "Always",
      },
      status: { phase: "Running" },
    },
  ],
])("a template may be %s", async (_name, content) => {
  const plain = await podFrom(pod());
  expect(plain.spec.containers[0].image).toBe("mine:1");
  expect(await podFrom(content)).toEqual(plain);
});

test("YAML means what it means to kubectl", async () => {
  const { spec } = await podFrom(`
containers:
  - &base { name: a, image: mine, env: [{ name: DAY, value: 2026-01-02 }, { name: AT, value: 12:30 }] }
  - { <<: *base, name: b }
hostUsers: no
volumes: [{ name: key, secret: { defaultMode: 0400 } }]`);
  expect(spec.containers[1].env.map(({ value }) => value)).toEqual(["2026-01-02", "12:30"]);
  expect(spec).toMatchObject({ hostUsers: false, volumes: [{ secret: { defaultMode: 256 } }] });
});

test("the pod gets no token and is not root, whatever the template says", async () => {
  const name = "kube-api-access-x7k2p";
  const made = await podFrom({
    automountServiceAccountToken: true,
    containers: [{ name: "agent", volumeMounts: [{ name }] }],
    volumes: [{ name, projected: { sources: [{ serviceAccountToken: {} }] } }],
  });
  expect(made.spec).toMatchObject({ automountServiceAccountToken: false, securityContext: { runAsNonRoot: true } });
  expect(JSON.stringify(made)).not.toContain(name);
});

test("autoscalers are told to leave the pod alone, unless the template says otherwise", async () => {
  const { metadata } = await podFrom({
    ...pod(),
    metadata: { annotations: { "karpenter.sh/do-not-disrupt": "false" } },
  });
  expect(metadata.annotations).toEqual({
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
    "karpenter.sh/do-not-disrupt": "false",
  });
});

test("by default, a pod keeps its work for an absent owner as long as discarded work is kept", async () => {
  await using r = await createRepository();
  r.write("pod.yaml", stringify(pod()));
  const pools = { cluster: { context: "prod", namespace: "codiva", podTemplate: r.path("pod.yaml") } };
  expect((await readPool("cluster", { pools }, {})).abandonAfterSeconds).toBe(30 * 86_400);
});

test("among several containers, codiva runs in the one of its name", async () => {
  const { spec } = await podFrom({ containers: [{ name: "db", command: ["postgres"] }, { name: "codiva" }] });
  expect(spec.containers.map(({ command }) => command[0])).toEqual(["postgres", "sh"]);
});

test.each([
  [pod({ securityContext: { runAsUser: 0 } }), '"runAsUser: 0"'],
  [pod({ initContainers: [{ name: "i", securityContext: { runAsNonRoot: false } }] }), '"runAsNonRoot: false"'],
  [{ containers: [{ name: "a", securityContext: { privileged: true } }] }, '"privileged: true"'],
  [pod({ volumes: [{ name: "t", projected: { sources: [{ serviceAccountToken: {} }] } }] }), "the volume t holds"],
  [`kind: Secret\n---\n${stringify(pod())}`, "holds 2 objects"],
  ["spec:\n\tcontainers: []", "at line 2"],
  ["containers: []\ncontainers: []", "must be unique at line 2"],
  ["", "holds no pod"],
  [{ containers: [{ image: "x" }] }, "spec.containers.0.name is missing"],
  [Buffer.from(`\ufeff${stringify(pod())}`, "utf16le"), "Save it as UTF-8"],
])("a bad template is refused with the cause (%#)", async (content, words) => {
  expect(await podFrom(content)).toContain(words);
});

// The test cluster enforces no limits, so these two statuses are written out as the kubelet writes them.
test.each([
  [
    {
      phase: "Running",
      containerStatuses: [{ name: "codiva", state: { terminated: { exitCode: 137, reason: "OOMKilled" } } }],
    },
    "The pod in big has ended. OOMKilled (exit 137)",
  ],
  [
    { phase: "Failed", reason: "Evicted", message: "The node was low on resource: memory. " },
    "The pod in big has ended. Evicted: The node was low on resource: memory.",
  ],
])("a pod that ran out of memory says so (%#)", (status, sentence) => {
  const metadata = { name: "x" };
  expect(describe(jobEnd("big", { kind: "Job", metadata }, { kind: "Pod", metadata, status }, "codiva"))).toBe(
    sentence,
  );
});

test("a freed slot goes to the first in the queue that still waits", async () => {
  const slots = new Slots(() => 1);
  const [admitted, stopped] = [[] as string[], new AbortController()];
  const take = (key: string, rank: number, signal = new AbortController().signal) =>
    slots.take("pool", key, { rank: () => rank, signal, onFull() {} }).then(() => admitted.push(key));
  await take("running", 0);
  const [, gone, early] = [take("late", 3), take("gone", 1, stopped.signal), take("early", 2)];
  stopped.abort(new Error("stopped"));
  await expect(gone).rejects.toThrow("stopped");
  slots.free("running");
  await early;
  expect(admitted).toEqual(["running", "early"]);
});
