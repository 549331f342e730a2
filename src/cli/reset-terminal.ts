import { RESET_TERMINAL } from "../system/terminal-reset.ts";
import { write } from "./output.ts";

/** Mends a terminal that an app left behind when it was killed. */
export function resetTerminal(hasKeyboard: boolean): void {
  write(RESET_TERMINAL);
  if (hasKeyboard) Bun.spawnSync(["stty", "sane"], { stdin: "inherit" });
}
