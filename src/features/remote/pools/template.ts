// Reads the user's pod template, and makes it safe to run an agent in.
import * as z from "zod/mini";
import { messageOf, refusal } from "../../../i18n/errors.ts";
import { readLines } from "../../../platform/config/file.ts";
import { isObject } from "../../../platform/config/schema.ts";

// These name only what codiva reads or changes. The cluster checks the rest.
const Security = z.looseObject({
  runAsUser: z.nullish(z.number()),
  runAsNonRoot: z.nullish(z.boolean()),
  privileged: z.nullish(z.boolean()),
});
const Container = z.looseObject({
  name: z.string(),
  securityContext: z.nullish(Security),
  volumeMounts: z.nullish(z.array(z.looseObject({ name: z.string() }))),
});
const Volume = z.looseObject({
  name: z.string(),
  projected: z.nullish(z.looseObject({ sources: z.nullish(z.array(z.looseObject({}))) })),
});
const strings = z.nullish(z.record(z.string(), z.string()));
const Pod = z.object({
  metadata: z.nullish(z.object({ uid: z.nullish(z.string()), labels: strings, annotations: strings })),
  spec: z.looseObject({
    containers: z.array(Container).check(z.minLength(1)),
    initContainers: z.nullish(z.array(Container)),
    securityContext: z.nullish(Security),
    volumes: z.nullish(z.array(Volume)),
  }),
});
type Pod = z.infer<typeof Pod>;
export type Container = z.infer<typeof Container>;

export interface PodTemplate {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  spec: Pod["spec"];
  /** The name of the container in which codiva and the agent run. */
  container: string;
}

/** What the cluster adds to a pod, and so is in one that was saved with `kubectl get`. */
const ADDED_KEY =
  /^(batch\.kubernetes\.io\/|kubectl\.kubernetes\.io\/last-|controller-uid$|job-name$|pod-template-hash$)/;
const ADDED_VOLUME = /^kube-api-access-/;

/** As kubectl reads YAML: 0400 is octal and `yes` is true, but a date or a time of day stays text. */
async function documentsIn(file: string, text: string): Promise<unknown[]> {
  const { parseAllDocuments } = await import("yaml");
  const documents = parseAllDocuments(text, {
    version: "1.1",
    customTags: (tags) =>
      tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME")),
  });
  try {
    for (const { errors } of documents) if (errors[0]) throw errors[0];
    return documents.flatMap((document) => document.toJS() ?? []);
  } catch (error) {
    throw refusal("podTemplateSyntax", { file, message: messageOf(error).replace(/:?\n.*/s, "") });
  }
}

/** The pod in a Pod, a PodTemplate, a Job, a Deployment or the like, or in a bare `spec`. */
function podIn(value: unknown): unknown {
  if (!isObject(value)) return undefined;
  if ("containers" in value) return { spec: value };
  if (isObject(value.spec) && "containers" in value.spec) return value;
  return podIn(value.template ?? value.jobTemplate ?? value.spec);
}

async function readPod(file: string): Promise<Pod> {
  const text = readLines(file);
  if (text === undefined) throw refusal("podTemplateMissing", { file });
  const objects = (await documentsIn(file, text)).flatMap((one) =>
    isObject(one) && Array.isArray(one.items) ? one.items : [one],
  );
  if (objects.length > 1) throw refusal("podTemplateSeveral", { file, count: objects.length });
  const pod = podIn(objects[0]);
  if (!pod) throw refusal("podTemplateNoPod", { file });
  const { data, error } = Pod.safeParse(pod);
  if (error) throw refusal("podTemplateField", { file, field: error.issues[0]?.path.join(".") ?? "" });
  return data;
}

function rootSetting({ runAsUser, runAsNonRoot, privileged }: z.infer<typeof Security>): string | undefined {
  if (runAsUser === 0) return "runAsUser: 0";
  if (runAsNonRoot === false) return "runAsNonRoot: false";
  return privileged ? "privileged: true" : undefined;
}

/** The defaults are those of Kubernetes' `restricted` profile. */
const confined = (container: Container): Container => ({
  ...container,
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] }, ...container.securityContext },
  volumeMounts: container.volumeMounts?.filter(({ name }) => !ADDED_VOLUME.test(name)),
});

const usersOwn = (entries: Record<string, string> | null | undefined): Record<string, string> =>
  Object.fromEntries(Object.entries(entries ?? {}).filter(([key]) => !ADDED_KEY.test(key)));

/** Refuses a template that asks for root or for a service account's token. */
export async function readPodTemplate(file: string): Promise<PodTemplate> {
  const { metadata, spec } = await readPod(file);
  for (const { securityContext } of [spec, ...spec.containers, ...(spec.initContainers ?? [])]) {
    const setting = securityContext && rootSetting(securityContext);
    if (setting) throw refusal("podTemplateRoot", { file, setting });
  }
  const volumes = spec.volumes?.filter(({ name }) => !ADDED_VOLUME.test(name));
  const token = volumes?.find(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken));
  if (token) throw refusal("podTemplateToken", { file, volume: token.name });

  const annotations = usersOwn(metadata?.annotations);
  const names = spec.containers.map(({ name }) => name);
  const wanted = ["codiva", annotations["kubectl.kubernetes.io/default-container"], ...names];
  return {
    labels: usersOwn(metadata?.labels),
    annotations,
    container: wanted.find((name) => name && names.includes(name)) ?? "",
    spec: {
      enableServiceLinks: false,
      ...spec,
      // A pod that was saved from the cluster names the node that it happened to get.
      ...(metadata?.uid && { nodeName: undefined }),
      automountServiceAccountToken: false,
      securityContext: { seccompProfile: { type: "RuntimeDefault" }, ...spec.securityContext, runAsNonRoot: true },
      containers: spec.containers.map(confined),
      initContainers: spec.initContainers?.map(confined),
      volumes,
    },
  };
}
