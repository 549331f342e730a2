import {
  createJSONRPCErrorResponse,
  createJSONRPCNotification,
  createJSONRPCSuccessResponse,
  JSONRPCErrorCode,
  type JSONRPCID,
} from "json-rpc-2.0";
import * as z from "zod/mini";
import { type Core, type Handlers, serve } from "../features/sessions/index.ts";
import { CodedError, noticeOf, refusal } from "../i18n/errors.ts";
import { logFault } from "../platform/faults.ts";
import { VERSION } from "../platform/installation.ts";
import type { Place } from "../platform/process.ts";
import type { Notifications } from "../protocol/contract.ts";
import { type DaemonStatus, daemonMethods } from "../protocol/daemon.ts";
import { PROTOCOL, REFUSED } from "../protocol/version.ts";
import { Client, type ClientUses, type Line } from "./client.ts";
import { type Identity, Peer } from "./peer.ts";
import { DeviceClient } from "./web/device-client.ts";
import { assertDeviceMay } from "./web/rights.ts";

/** Past this many calls that wait to begin, the transport is not read. */
const MAX_WAITING_CALLS = 64;
/** Past this many calls that have begun and have no answer yet, the next one waits. */
const MAX_OPEN_CALLS = 256;

const requestSchema = z.object({
  jsonrpc: z.literal("2.0"),
  id: z.nullish(z.union([z.string(), z.number()])),
  method: z.string(),
  params: z.optional(z.unknown()),
});

/** Carries whole messages to one client. It reports back through `receive`, `drained` and `closed` of the connection. */
export interface Transport {
  /** Always takes the message. Returns false if the client has fallen behind, and then calls `drained` later. */
  write(message: string): boolean;
  close(): void;
  pause(): void;
  resume(): void;
}

export interface ConnectionUses extends ClientUses, Core<"callers" | "lifetime" | "settings" | "database"> {
  handlers: Handlers;
  status(): DaemonStatus;
}

/** JSON-RPC with one client. Its calls begin in the order that they came, and are answered as they end. */
export class Connection implements Line {
  readonly peer: Peer;
  place: Place | null = null;
  isApp = false;
  readonly #left = new AbortController();
  readonly #reader: Client | DeviceClient;
  readonly #actor: Client;
  /** Set if the client speaks another protocol. */
  #mismatch: Error | null = null;
  #isBehind = false;
  readonly #onDrain = new Set<() => void>();
  /** By name, the notifications that wait for the client to read. */
  readonly #latest = new Map<string, object>();
  #begun: Promise<void> = Promise.resolve();
  readonly #openCalls = new Set<Promise<unknown>>();
  #waitingCalls = 0;

  constructor(
    private readonly uses: ConnectionUses,
    private readonly transport: Transport,
    identity: Identity,
  ) {
    this.peer = new Peer(uses, identity);
    this.#reader =
      identity.kind === "device" ? new DeviceClient(uses, this, identity.id) : new Client(uses, this, false);
    this.#actor = new Client(uses, this, true);
    uses.callers.add(this.#reader);
  }

  get gone(): AbortSignal {
    return this.#left.signal;
  }

  receive(message: string): void {
    let json: unknown;
    try {
      json = JSON.parse(message);
    } catch {
      this.#reject(JSONRPCErrorCode.ParseError, "Parse error");
      return;
    }
    const request = requestSchema.safeParse(json).data;
    if (!request) {
      this.#reject(JSONRPCErrorCode.InvalidRequest, "Invalid request");
      return;
    }
    const { id = null, method, params } = request;
    if (++this.#waitingCalls === MAX_WAITING_CALLS) this.transport.pause();
    this.#begun = this.#begun.then(async () => {
      if (this.#openCalls.size >= MAX_OPEN_CALLS) await Promise.race(this.#openCalls);
      if (this.#isBehind) await new Promise<void>((reading) => this.#onDrain.add(reading));
      const call: Promise<unknown> = this.#call(method, params)
        .then((result) => id === null || this.#send(createJSONRPCSuccessResponse(id, result ?? null)))
        .catch((error) => this.refuse(id, error))
        .finally(() => this.#openCalls.delete(call));
      this.#openCalls.add(call);
      if (this.#waitingCalls-- === MAX_WAITING_CALLS) this.transport.resume();
    });
  }

  drained(): void {
    this.#isBehind = false;
    for (const job of this.#onDrain) {
      if (this.#isBehind) return;
      this.#onDrain.delete(job);
      job();
    }
  }

  closed(): void {
    this.#left.abort();
  }

  notify<Name extends keyof Notifications>(name: Name, params: Notifications[Name]): void {
    this.#latest.set(name, createJSONRPCNotification(name, params));
    this.whenReading(this.#sendLatest);
  }

  whenReading(job: () => void): void {
    if (this.gone.aborted) return;
    if (this.#isBehind) this.#onDrain.add(job);
    else job();
  }

  refuse(id: JSONRPCID, error: unknown): void {
    if (!(error instanceof CodedError)) logFault(error);
    const notice = noticeOf(error);
    this.#send(createJSONRPCErrorResponse(id, REFUSED, notice.code, notice));
  }

  /** The two methods in which a client says who it is. */
  readonly #greetings = serve(daemonMethods, {
    "daemon.attach": (place) => {
      this.place = place;
    },
    "daemon.hello": ({ protocol, version, app = false }) => {
      this.isApp = app;
      this.#mismatch =
        protocol === PROTOCOL ? null : refusal("daemonSpeaksOtherProtocol", { daemon: VERSION, client: version });
      this.uses.callers.events.emit("joined", this.#reader);
      if (this.#mismatch) throw this.#mismatch;
      return this.uses.status();
    },
  });

  async #call(name: string, params: unknown): Promise<unknown> {
    const { handlers, lifetime } = this.uses;
    const handler = [this.#greetings, handlers].find((table) => Object.hasOwn(table, name))?.[name];
    if (!handler) throw refusal("unknownMethod", { method: name.slice(0, 100) });
    // Any client can always ask how the daemon is, and stop it.
    const isControl = Object.hasOwn(daemonMethods, name);
    const acts = handler.access !== "read" && handler.access !== "overview" && !isControl;
    if (this.#mismatch && !isControl) throw this.#mismatch;
    if (lifetime.stopping && acts) throw refusal("daemonStopping");
    const parsed = handler.params.safeParse(params ?? {});
    if (!parsed.success) {
      const fields = parsed.error.issues.slice(0, 10).map((issue) => issue.path.join("."));
      throw refusal("badParameters", { method: name, fields });
    }
    const device = this.#reader instanceof DeviceClient ? this.#reader : null;
    if (device) assertDeviceMay(name, parsed.data as object);
    else this.peer.assertAccess(handler.access);
    const migrating =
      !isControl && !this.peer.confined && this.place && this.uses.recovery.beforeAnyWork(this.place.env);
    if (migrating) await migrating;
    const release = acts ? lifetime.hold() : undefined;
    try {
      if (device) return await device.run(name, handler, parsed.data as object, params ?? {});
      return await handler.run(parsed.data as never, acts ? this.#actor : this.#reader);
    } finally {
      release?.();
    }
  }

  #send(message: object): void {
    if (!this.gone.aborted && !this.transport.write(JSON.stringify(message))) this.#isBehind = true;
  }

  readonly #sendLatest = (): void => {
    for (const notification of this.#latest.values()) this.#send(notification);
    this.#latest.clear();
  };

  /** A client that sends nonsense and reads no answers would pile them up here, so it is cut off. */
  #reject(code: JSONRPCErrorCode, message: string): void {
    if (this.#isBehind) this.transport.close();
    else this.#send(createJSONRPCErrorResponse(null, code, message));
  }
}
