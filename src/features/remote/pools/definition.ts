import { refusal } from "../../../i18n/errors.ts";
import { RETENTION_MS } from "../../../model/limits.ts";
import type { Settings } from "../../../model/settings.ts";
import type { Env } from "../../../platform/paths.ts";
import { expandHome } from "../../../sandbox/reach.ts";
import type { Target } from "./kubectl.ts";
import { type PodTemplate, readPodTemplate } from "./template.ts";

/** A pod may have the only copy of its work, so it waits as long as discarded work is kept. */
const DEFAULT_ABANDON_SECONDS = RETENTION_MS / 1000;

export interface Definition {
  target: Target;
  template: PodTemplate;
  abandonAfterSeconds: number;
}

/** A pool as its settings and its template have it now. */
export async function readPool(pool: string, { pools }: Settings, env: Env): Promise<Definition> {
  if (!Object.hasOwn(pools, pool)) throw refusal("placeUnknown", { name: pool, known: Object.keys(pools) });
  const { context, namespace, podTemplate, abandonAfterSeconds = DEFAULT_ABANDON_SECONDS } = pools[pool] ?? {};
  if (!context || !namespace || !podTemplate)
    throw refusal("poolIncomplete", { pool, key: !context ? "context" : !namespace ? "namespace" : "podTemplate" });
  const template = await readPodTemplate(expandHome(podTemplate, env));
  return { target: { pool, context, namespace }, template, abandonAfterSeconds };
}
