import * as z from "zod/mini";
import { agentsOf } from "../../agents/registry.ts";
import { type Caller, type Handlers, serve } from "../../features/sessions/index.ts";
import { repositoryExists } from "../../features/workspaces/place.ts";
import { isForSessions } from "../../features/workspaces/worktree/ports.ts";
import { hasCode, refusal } from "../../i18n/errors.ts";
import { placeNames } from "../../model/settings.ts";
import { Records } from "../../platform/database/records.ts";
import { background } from "../../platform/faults.ts";
import { deviceMethods, type WebStatus, webMethods } from "../../protocol/web.ts";
import type { Features } from "../compose.ts";
import type { ConnectionUses } from "../connection.ts";
import { DeviceClient } from "./device-client.ts";
import { Devices } from "./devices.ts";
import type { Site } from "./site.ts";

/** The first that is free is kept. The system gives none of these to a program that asks for any port. */
const DEFAULT_PORTS = Array.from({ length: 20 }, (_, step) => 4747 + step);

/** Turns the web app on and off. Its server, its files and their libraries are loaded only once it is on. */
export class Web {
  readonly #devices: Devices;
  /** The port, while the app is on. */
  readonly #port: Records<number>;
  #site: Site | undefined;
  #changing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly uses: Features,
    private readonly connectionUses: () => ConnectionUses,
  ) {
    this.#devices = new Devices(uses.database);
    this.#port = new Records(uses.database, "web-port", z.int());
    uses.environments.keepsRepositories = this.#port.get("") !== undefined;
  }

  /** A backup may hold a device that has been revoked since. */
  distrustBackup(): void {
    this.#devices.revokeAll();
  }

  /** Goes on serving if the daemon before this one did. */
  resume(): void {
    if (this.#port.get("") !== undefined) background(this.#inTurn(() => this.#start()));
  }

  /** The next daemon must find the port free as soon as it has the lock. */
  close(): void {
    this.#site?.close();
  }

  get handlers(): Handlers {
    const devices = this.#devices;
    const { sessions, environments, settings, probes } = this.uses;
    const deviceOf = (caller: Caller): string => {
      if (!(caller instanceof DeviceClient)) throw refusal("webOnlyFromDevice");
      return caller.device;
    };
    return {
      ...serve(webMethods, {
        "web.start": async ({ cwd, port }, caller) => {
          const status = await this.#inTurn(() => this.#start(port));
          await caller.tryLocate(cwd);
          return status;
        },
        "web.stop": () => this.#inTurn(() => this.#stop()),
        "web.pair": async ({ cwd }, caller) => {
          await caller.tryLocate(cwd);
          if (this.#port.get("") !== undefined) await this.#inTurn(() => this.#start());
          return this.#running().invite();
        },
        "web.devices": () => devices.all().map((device) => devices.viewOf(device)),
        "web.revoke": ({ device }) => {
          const found = devices.find(device);
          devices.revoke(found.id);
          return devices.viewOf(found);
        },
        "web.userActive": (_, caller) => this.#site?.pushes.userIsAt(caller),
      }),
      ...serve(deviceMethods, {
        "device.hello": (_, caller) => {
          const device = devices.viewOf(devices.find(deviceOf(caller)));
          return { device, build: this.#running().build };
        },
        "device.repositories": (_, caller) => {
          deviceOf(caller);
          return [...new Set([...environments.repositories(), ...sessions.repositories()])]
            .filter(repositoryExists)
            .map((repo) => {
              const { agent, until, on, hosts, pools } = settings.forRepository(repo);
              return {
                repo,
                hasEnvironment: environments.ofRepository(repo) !== undefined,
                defaults: { agent, until, on },
                places: placeNames({ hosts, pools }),
              };
            });
        },
        "device.choices": async (_, caller) => {
          deviceOf(caller);
          const place = { cwd: (await caller.locate()).checkout, env: caller.env };
          const agents = agentsOf(settings.current()).map(async ({ id, label }) => ({
            id,
            label,
            state: (await probes.of(id, place)).state,
          }));
          return { agents: await Promise.all(agents) };
        },
        "device.subscribe": ({ subscription }, caller) => devices.update(deviceOf(caller), { push: subscription }),
        "device.unpair": (_, caller) => devices.revoke(deviceOf(caller)),
      }),
    };
  }

  #inTurn<Result>(change: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#changing.then(change);
    this.#changing = result.catch(() => {});
    return result;
  }

  #running(): Site {
    if (!this.#site) throw refusal("webOff");
    return this.#site;
  }

  async #start(wanted?: number): Promise<WebStatus> {
    if (wanted && isForSessions(wanted)) throw refusal("webPortOfSessions", { port: wanted });
    const stored = this.#port.get("");
    if (!this.#site || (wanted && wanted !== stored)) {
      const { openSite } = await import("./site.ts");
      const port = wanted || (stored ?? wanted);
      const uses = { ...this.uses, ...this.connectionUses(), devices: this.#devices };
      const site = await openSite(uses, port === undefined ? DEFAULT_PORTS : [port]).catch((error) => {
        // What holds the port has been the app's origin, and may have left its own code in a device's browser.
        const wasTaken = port === stored && hasCode(error, "webCannotListen");
        throw wasTaken && this.#stop().wasOn ? refusal("webPortWasTaken", { port: port ?? 0 }) : error;
      });
      if (site.port !== stored) this.#stop();
      this.#site = site;
      this.#port.put("", "", site.port);
      this.uses.environments.keepsRepositories = true;
    }
    const { port, localUrl, url } = this.#running();
    return { url: url(), localUrl, port, devices: this.#devices.all().length };
  }

  /** Whichever program takes the port next is the app's origin, so giving it up unpairs every device. */
  #stop(): { wasOn: boolean; unpaired: number } {
    const outcome = { wasOn: this.#port.get("") !== undefined, unpaired: this.#devices.revokeAll() };
    this.#site?.close();
    this.#site = undefined;
    this.#port.delete("");
    this.uses.environments.keepsRepositories = false;
    return outcome;
  }
}
