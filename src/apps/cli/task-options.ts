import { readImages } from "../../client/images.ts";
import { MAX_WAIT_SECONDS } from "../../client/wait.ts";
import type { Mode, Until } from "../../model/settings.ts";
import type { ParamsOf } from "../../protocol/contract.ts";
import type { Invocation } from "./invocation.ts";
import { UsageError } from "./parse.ts";

export const TIMED_OUT = 124;

export const secondsOf = ({ options: { timeout } }: Invocation): number | undefined =>
  timeout === undefined ? undefined : Math.min(Number(timeout), MAX_WAIT_SECONDS);

export type TaskOptions = Omit<ParamsOf<"session.create">, "prompt">;

export async function taskOptionsOf({ options }: Invocation): Promise<TaskOptions> {
  const { agent, model, mode, base, branch, after, title, image, wait, timeout } = options;
  const { effort, plan, stack, on } = options;
  if (timeout && !wait) throw new UsageError((say) => say.needsOption("--timeout", "--wait"));
  const images = image && (await readImages(image));
  const course = { until: options.until as Until | undefined, reviewer: options.reviewer };
  return {
    ...course,
    agent,
    model,
    mode: mode as Mode | undefined,
    base,
    branch,
    after,
    stack,
    title,
    images,
    effort,
    plan,
    on,
  };
}
