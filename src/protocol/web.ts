import * as z from "zod/mini";
import type { AgentInfo } from "../model/agent-info.ts";
import type { Settings } from "../model/settings.ts";
import { cwd, method } from "./method.ts";

export interface WebStatus {
  /** Where devices find the app: the `webUrl` setting, or else `localUrl`. */
  url: string;
  localUrl: string;
  port: number;
  devices: number;
}

export interface DeviceView {
  id: string;
  name: string;
  pairedAt: number;
  lastSeenAt: number;
  connected: boolean;
  /** It gets push notifications. */
  push: boolean;
}

/** What a browser learns each time that it connects. */
export interface Welcome {
  device: DeviceView;
  /** Changes with the app's files, so that a page from before an upgrade can tell. */
  build: string;
}

export interface TaskChoices {
  agents: Pick<AgentInfo, "id" | "label" | "state">[];
}

export interface DeviceRepository {
  repo: string;
  /** False if nobody has run codiva there since the daemon started, so that a device can start nothing. */
  hasEnvironment: boolean;
  defaults: Pick<Settings, "agent" | "until" | "on">;
  /** The names of the hosts and pools. */
  places: string[];
}

/** Push services are on HTTPS. Plain HTTP is for one that runs on this machine. */
const endpoint = z.url().check(z.maxLength(4096), z.regex(/^(https:\/\/|http:\/\/127\.0\.0\.1:\d+\/)/));
const key = z.string().check(z.regex(/^[\w-]{16,128}={0,2}$/));

export const pushSubscription = z.object({
  endpoint,
  keys: z.object({ p256dh: key, auth: key }),
  language: z.enum(["en", "ja"]),
});

export const webMethods = {
  /** Turns the web app on, also for later daemons. Port 0 is any free one. It lends the repository its environment. */
  "web.start": method("owner", { cwd, port: z.optional(z.int().check(z.gte(0), z.lte(65_535))) }).returns<WebStatus>(),
  "web.stop": method("owner", {}).returns<{ wasOn: boolean; unpaired: number }>(),
  /** `qr` is the link as lines of block characters, for light text on a dark ground. */
  "web.pair": method("owner", { cwd }).returns<{ url: string; expiresAt: number; qr: string }>(),
  "web.devices": method("owner", {}).returns<DeviceView[]>(),
  /** `device` is an id, or a name that only one device has. */
  "web.revoke": method("owner", { device: z.string() }).returns<DeviceView>(),
  /** The user has pressed a key in the terminal app, so pushes wait. */
  "web.userActive": method("owner", {}).returns(),
};

/** What a paired browser asks about itself. server/web/rights.ts lists all that it may call. */
export const deviceMethods = {
  "device.hello": method("read", {}).returns<Welcome>(),
  "device.repositories": method("read", {}).returns<DeviceRepository[]>(),
  "device.choices": method("read", { cwd }).returns<TaskChoices>(),
  /** Null turns pushes off. */
  "device.subscribe": method("owner", { subscription: z.nullable(pushSubscription) }).returns(),
  "device.unpair": method("owner", {}).returns(),
};
