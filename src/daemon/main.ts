import { writeSync } from "node:fs";
import { noticeOf } from "../i18n/errors.ts";
import type { Notice } from "../session/notice.ts";
import { pathsOf } from "../system/paths.ts";
import { background, logFault } from "./background.ts";
import { lockHome, prepareHome } from "./server/home.ts";

/** The one line that the starting client waits for. */
function report(outcome: { ready: boolean } | { error: Notice }): void {
  try {
    writeSync(1, `${JSON.stringify(outcome)}\n`);
  } catch {
    // That client has gone, or has connected already.
  }
}

export async function runDaemon(): Promise<never> {
  const paths = pathsOf(process.env);
  try {
    prepareHome(paths);
    const lock = lockHome(paths);
    if (!lock) {
      report({ ready: false });
      process.exit(0);
    }
    // Loaded only by the one that won the lock.
    const { startDaemon } = await import("./start.ts");
    const { daemon, close } = startDaemon(paths);
    // A stray rejection in one agent's library must not end the other sessions.
    process.on("unhandledRejection", logFault);
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"])
      process.on(signal, () => background(daemon.lifetime.stopOnRequest()));
    report({ ready: true });
    await daemon.lifetime.stopped;
    close();
    lock.close();
    process.exit(0);
  } catch (error) {
    logFault(error);
    report({ error: noticeOf(error) });
    process.exit(1);
  }
}
