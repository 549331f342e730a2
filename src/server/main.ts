import { writeSync } from "node:fs";
import { noticeOf } from "../i18n/errors.ts";
import type { Notice } from "../model/notice.ts";
import { logFault } from "../platform/faults.ts";
import { lockHome, prepareHome } from "../platform/home.ts";
import { pathsOf } from "../platform/paths.ts";
import { startDaemon } from "./start.ts";

/** Compiling all the code that a burst of new sessions runs would keep about 8 MB, and save no time. */
const JIT_RELUCTANCE = 6;

/** The one line that the starting client waits for. */
function report(outcome: { ready: boolean } | { error: Notice }): void {
  try {
    writeSync(1, `${JSON.stringify(outcome)}\n`);
  } catch {
    // That client has gone, or has connected already.
  }
}

export async function runDaemon(isSuccessor: boolean): Promise<never> {
  Bun.unsafe.setJITPolicy(JIT_RELUCTANCE);
  const paths = pathsOf(process.env);
  try {
    const inherited = isSuccessor ? await Bun.stdin.json() : null;
    prepareHome(paths);
    const lock = lockHome(paths);
    if (!lock) {
      report({ ready: false });
      process.exit(0);
    }
    const { stopped, close } = await startDaemon(paths, inherited);
    report({ ready: true });
    await stopped;
    close();
    lock.close();
    process.exit(0);
  } catch (error) {
    logFault(error);
    report({ error: noticeOf(error) });
    process.exit(1);
  }
}
