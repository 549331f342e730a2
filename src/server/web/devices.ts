import type { Database } from "bun:sqlite";
import * as z from "zod/mini";
import { refusal } from "../../i18n/errors.ts";
import { titleOf } from "../../model/text.ts";
import { Records } from "../../platform/database/records.ts";
import { type DeviceView, pushSubscription } from "../../protocol/web.ts";

const LINK_MS = 5 * 60 * 1000;
/** After this many wrong codes, no link works until the user asks for a new one. */
const MAX_WRONG_CODES = 10;
const MAX_CONNECTIONS = 16;

const deviceSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** Of its public key. The private one never leaves the device. */
  hash: z.string(),
  pairedAt: z.number(),
  lastSeenAt: z.number(),
  push: z.nullable(pushSubscription),
});

export type Device = z.infer<typeof deviceSchema>;

const random = (bytes: number): Buffer => Buffer.from(crypto.getRandomValues(new Uint8Array(bytes)));
const hashOf = (secret: string): string => Bun.SHA256.hash(secret, "hex");

/** The browsers that the user has paired. What is stored of them lets nobody in. */
export class Devices {
  readonly #records: Records<Device>;
  /** By the hash of its code, when each unused link expires. */
  readonly #links = new Map<string, number>();
  #wrongCodes = 0;
  /** By device, a function for each open connection that ends it. */
  readonly #connections = new Map<string, Set<() => void>>();

  constructor(database: Database) {
    this.#records = new Records(database, "web-device", deviceSchema);
  }

  all(): Device[] {
    return this.#records.list("");
  }

  find(reference: string): Device {
    const byId = this.#records.get("", reference);
    const [named, another] = byId ? [byId] : this.all().filter(({ name }) => name === reference);
    if (!named) throw refusal("webNoSuchDevice", { device: reference });
    if (another) throw refusal("webDeviceAmbiguous", { device: reference });
    return named;
  }

  viewOf({ id, name, pairedAt, lastSeenAt, push }: Device): DeviceView {
    return { id, name, pairedAt, lastSeenAt, connected: Boolean(this.#connections.get(id)?.size), push: push !== null };
  }

  update(id: string, fields: Partial<Device>): void {
    const device = this.#records.get("", id);
    if (device) this.#records.put("", id, { ...device, ...fields });
  }

  invite(now = Date.now()): { code: string; expiresAt: number } {
    const link = { code: random(16).toString("base64url"), expiresAt: now + LINK_MS };
    this.#links.set(hashOf(link.code), link.expiresAt);
    this.#wrongCodes = 0;
    return link;
  }

  /** Spends a link's code on a new device. */
  pair(code: string, name: string, deviceKey: string, now = Date.now()): void {
    if (this.#wrongCodes >= MAX_WRONG_CODES) throw refusal("webTooManyAttempts");
    const expiresAt = this.#links.get(hashOf(code)) ?? 0;
    this.#links.delete(hashOf(code));
    if (expiresAt <= now) {
      if (++this.#wrongCodes >= MAX_WRONG_CODES) this.#links.clear();
      throw refusal("webLinkSpent");
    }
    const id = random(4).toString("hex");
    const device = { id, name: titleOf(name) || id, hash: hashOf(deviceKey), push: null };
    this.#records.put("", id, { ...device, pairedAt: now, lastSeenAt: now });
  }

  withKey(deviceKey: string): Device | undefined {
    const wanted = hashOf(deviceKey);
    return this.all().find(({ hash }) => hash === wanted);
  }

  hasRoom(id: string): boolean {
    return (this.#connections.get(id)?.size ?? 0) < MAX_CONNECTIONS;
  }

  /** `end` is called if the device is revoked. Returns a function to call when the connection has closed. */
  connected(id: string, end: () => void): () => void {
    const open = this.#connections.getOrInsert(id, new Set()).add(end);
    this.update(id, { lastSeenAt: Date.now() });
    return () => {
      if (open.delete(end)) this.update(id, { lastSeenAt: Date.now() });
    };
  }

  revoke(id: string): void {
    this.#records.delete("", id);
    for (const end of this.#connections.get(id) ?? []) end();
    this.#connections.delete(id);
  }

  /** Also voids the unused links. Returns how many devices there were. */
  revokeAll(): number {
    const all = this.all();
    for (const { id } of all) this.revoke(id);
    this.#links.clear();
    return all.length;
  }
}
