import { existsSync } from "node:fs";
import { openOrRecover } from "../store/backup.ts";
import { outlastPredecessor } from "../system/leftovers.ts";
import type { Paths } from "../system/paths.ts";
import { start as startAgents } from "./agents/service.ts";
import { start as startAlerts } from "./alerts.ts";
import { Daemon } from "./daemon.ts";
import type { Lent } from "./environments.ts";
import { start as startLanding } from "./landing/service.ts";
import { start as startPullRequests } from "./pull-requests/service.ts";
import { start as startRaces } from "./races/service.ts";
import { start as startRunning } from "./running/service.ts";
import { listen } from "./server/listen.ts";
import { start as startBackups } from "./upkeep/backups.ts";
import { reportCrash, reportCrashes } from "./upkeep/crashes.ts";
import { start as startHandover } from "./upkeep/handover.ts";
import { start as startWorkspaces } from "./workspaces/service.ts";

const SERVICES = [
  startWorkspaces,
  startRunning,
  startLanding,
  startPullRequests,
  startRaces,
  startAgents,
  startAlerts,
  startBackups,
  startHandover,
];

/** `inherited` is what the daemon before this one was lent, if it handed over. */
export async function startDaemon(paths: Paths, inherited: Lent | null): Promise<{ daemon: Daemon; close(): void }> {
  await outlastPredecessor();
  const { database, recovery } = openOrRecover(paths);
  const daemon = new Daemon(paths, database);
  if (recovery) (await import("./upkeep/recovery.ts")).distrustBackup(daemon, recovery);
  // A daemon that ends in any way that it can see takes its socket with it.
  if (existsSync(paths.socket)) reportCrash(daemon, "vanished");
  for (const start of SERVICES) start(daemon);
  if (inherited) daemon.environments.inherit(inherited);
  daemon.lifetime.exitWhenIdle();
  const stopListening = listen(daemon);
  reportCrashes(daemon, stopListening);
  return {
    daemon,
    close() {
      stopListening();
      database.close();
    },
  };
}
