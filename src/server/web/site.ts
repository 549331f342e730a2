import { renderUnicodeCompact } from "uqr";
import type { Core } from "../../features/sessions/index.ts";
import { refusal } from "../../i18n/errors.ts";
import { onAlert } from "../alerts.ts";
import { Connection, type ConnectionUses } from "../connection.ts";
import { loadAssets } from "./assets.ts";
import type { Devices } from "./devices.ts";
import { localUrlOf, serveHttp } from "./http.ts";
import { DaemonKey } from "./keys.ts";
import { Pushes } from "./push.ts";

export type SiteUses = ConnectionUses & Core<"paths"> & { devices: Devices };

/** The web app while it is on. */
export interface Site {
  port: number;
  localUrl: string;
  url(): string;
  build: string;
  pushes: Pushes;
  invite(): { url: string; expiresAt: number; qr: string };
  close(): void;
}

/** Listens on the first of `ports` that is free. */
function listenOn(ports: number[], listen: (port: number) => ReturnType<typeof serveHttp>): ReturnType<typeof listen> {
  let cause = "";
  for (const port of ports) {
    try {
      return listen(port);
    } catch (error) {
      cause = (error as NodeJS.ErrnoException).code ?? String(error);
    }
  }
  throw refusal("webCannotListen", { port: ports[0] ?? 0, cause });
}

export async function openSite(uses: SiteUses, ports: number[]): Promise<Site> {
  const { devices, settings, sessions, lifetime } = uses;
  const assets = await loadAssets();
  const publicUrl = (): string | undefined => URL.parse(settings.current().webUrl ?? "")?.origin;
  const key = new DaemonKey(uses.paths.webKey);
  if (key.isNew) devices.revokeAll();
  const pushes = new Pushes({ ...uses, key });
  const server = listenOn(ports, (port) =>
    serveHttp(
      {
        devices,
        assets,
        key,
        publicUrl,
        connect: (transport, id) => new Connection(uses, transport, { kind: "device", id }),
      },
      port,
    ),
  );
  const stopAlerts = onAlert(sessions, ({ id }, alert) => lifetime.stopping || pushes.alert(id, alert));
  const stopLeavings = uses.callers.events.on("left", (caller) => pushes.userLeft(caller));
  const release = lifetime.hold("timer");
  const localUrl = localUrlOf(server.port);
  const url = (): string => publicUrl() ?? localUrl;
  return {
    port: server.port ?? 0,
    localUrl,
    url,
    build: assets.build,
    pushes,
    invite() {
      const { code, expiresAt } = devices.invite();
      // A browser sends no fragment to a server, so the code reaches no proxy's log.
      const link = `${url()}/#pair=${code}`;
      return { url: link, expiresAt, qr: renderUnicodeCompact(link, { border: 2 }) };
    },
    close() {
      stopAlerts();
      stopLeavings();
      release();
      void server.stop(true);
    },
  };
}
