import { until } from "../support/until.ts";
import type { World } from "../support/world.ts";

/** Starts a command that stays, and gathers what it prints. */
export function keepRunning(world: World, ...args: string[]) {
  const child = world.spawn([world.bin, ...args]);
  const printed = { stdout: "", stderr: "" };
  const gather = async (name: "stdout" | "stderr") => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) printed[name] += text;
  };
  const ended = Promise.all([child.exited, gather("stdout"), gather("stderr")]).then(([code]) => code);
  return {
    child,
    printed,
    ended,
    lines: () =>
      printed.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    prints: (text: string, name: "stdout" | "stderr" = "stdout") =>
      until(
        () => printed[name].includes(text),
        () => `"${text}" in ${JSON.stringify(printed)}`,
      ),
  };
}
