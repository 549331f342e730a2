import { openDatabase } from "../store/database.ts";
import type { Paths } from "../system/paths.ts";
import { start as startAgents } from "./agents/service.ts";
import { start as startAlerts } from "./alerts.ts";
import { Daemon } from "./daemon.ts";
import { start as startLanding } from "./landing/service.ts";
import { start as startRaces } from "./races/service.ts";
import { start as startRunning } from "./running/service.ts";
import { listen } from "./server/listen.ts";
import { start as startWorkspaces } from "./workspaces/service.ts";

export function startDaemon(paths: Paths): { daemon: Daemon; close(): void } {
  const daemon = new Daemon(paths, openDatabase(paths.database));
  for (const start of [startWorkspaces, startRunning, startLanding, startRaces, startAgents, startAlerts])
    start(daemon);
  daemon.lifetime.exitWhenIdle();
  const stopListening = listen(daemon);
  return {
    daemon,
    close() {
      stopListening();
      daemon.database.close();
    },
  };
}
