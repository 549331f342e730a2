import { existsSync } from "node:fs";
import type { Handover } from "../features/sessions/environments.ts";
import { serve } from "../features/sessions/serve.ts";
import { STATUSES } from "../model/status.ts";
import { openOrRecover } from "../platform/database/backup.ts";
import { background } from "../platform/faults.ts";
import { VERSION } from "../platform/installation.ts";
import { waitForLeftovers } from "../platform/leftovers.ts";
import type { Paths } from "../platform/paths.ts";
import { type DaemonStatus, daemonMethods } from "../protocol/daemon.ts";
import { PROTOCOL } from "../protocol/version.ts";
import { alertDesktop } from "./alerts.ts";
import { stayAwakeWhileWorking } from "./awake.ts";
import { compose } from "./compose.ts";
import type { ConnectionUses } from "./connection.ts";
import { listen } from "./listen.ts";
import { Recovery } from "./recovery.ts";
import { keepBackups } from "./upkeep/backups.ts";
import { reportCrash, reportCrashes } from "./upkeep/crashes.ts";
import { handOverOnUpgrade } from "./upkeep/handover.ts";
import { healthOf } from "./upkeep/health.ts";
import { Web } from "./web/index.ts";

/** `inherited` is what the daemon before this one handed over, if it did. */
export async function startDaemon(
  paths: Paths,
  inherited: Handover | null,
): Promise<{ stopped: Promise<void>; close(): void }> {
  await waitForLeftovers();
  const { database, replacement } = openOrRecover(paths);
  const features = compose(paths, database);
  const { sessions, callers, environments, lifetime, turns } = features;
  // A daemon that ends in any way that it can see takes its socket with it.
  if (existsSync(paths.socket)) reportCrash(features, "vanished");

  const recovery = new Recovery(features);
  if (replacement) recovery.afterBackup(replacement);
  recovery.atStart();
  environments.events.on("available", (repo, env) => recovery.atFirstEnvironment(repo, env));

  const web = new Web(features, () => connectionUses);
  if (replacement) web.distrustBackup();
  alertDesktop(features);
  stayAwakeWhileWorking(features);
  keepBackups(features);
  handOverOnUpgrade(features);
  if (inherited) {
    const [[, env] = []] = inherited.repositories;
    background(Promise.resolve(env && recovery.beforeAnyWork(env)).then(() => environments.inherit(inherited)));
  }
  lifetime.exitWhenIdle();

  const startedAt = Date.now();
  const status = (): DaemonStatus => ({
    pid: process.pid,
    version: VERSION,
    protocol: PROTOCOL,
    startedAt,
    clients: callers.size,
    working: sessions.all().filter((session) => STATUSES[session.status].busy).length,
    agents: turns.processCount,
  });
  const control = serve(daemonMethods, {
    "daemon.status": status,
    "daemon.health": (_, caller) => healthOf(features, caller),
    "daemon.stop": () => lifetime.stopOnRequest(),
  });
  const handlers = { ...features.handlers, ...web.handlers, ...control };
  const connectionUses: ConnectionUses = { ...features, recovery, handlers, status };
  const stopListening = await listen(paths.socket, connectionUses);
  web.resume();
  reportCrashes(features, stopListening);
  return {
    stopped: lifetime.stopped,
    close() {
      stopListening();
      web.close();
      database.close();
    },
  };
}
