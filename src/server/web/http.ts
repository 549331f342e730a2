import type { Server, ServerWebSocket } from "bun";
import * as z from "zod/mini";
import { hasCode, noticeOf } from "../../i18n/errors.ts";
import { DEVICE_MESSAGE_BYTES, type Greeting, NOT_PAIRED, SUBPROTOCOL } from "../../model/web.ts";
import { logFault } from "../../platform/faults.ts";
import type { Connection, Transport } from "../connection.ts";
import type { Assets } from "./assets.ts";
import type { Devices } from "./devices.ts";
import { type DaemonKey, isProven } from "./keys.ts";

const PAIRING_BYTES = 2048;
/** Past this many unknown keys in a minute, they are no longer told so. Paired devices still get in. */
const MAX_STRANGERS = 20;
/** Past this many sockets that have not yet proved their device, the oldest is closed. */
const MAX_UNPROVEN = 32;
/** Past this much that a device has not read, its connection holds back what it would send. */
const BEHIND_BYTES = 1024 * 1024;
/** A WebSocket cannot stop reading, so one that goes on sending while it is paused is closed. */
const MAX_MESSAGES_PAUSED = 256;

const pairing = z.object({ code: z.string(), name: z.string(), deviceKey: z.base64url() });

export interface HttpUses {
  devices: Devices;
  assets: Assets;
  key: DaemonKey;
  /** The `webUrl` setting. */
  publicUrl(): string | undefined;
  connect(transport: Transport, device: string): Connection;
}

interface SocketState {
  deviceKey: string;
  /** The daemon's first message. */
  greeting: Greeting;
  /** Set once the device has proved itself. */
  connection?: Connection;
  left?(): void;
  /** How many messages have come since the connection asked for a pause, if it has. */
  whilePaused?: number;
}

export const localUrlOf = (port: number | undefined): string => `http://127.0.0.1:${port}`;

/** The page runs only its own scripts, talks only to this server, and cannot be framed. */
const guardsFor = (origins: URL[]): Record<string, string> => ({
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "manifest-src 'self'",
    "worker-src 'self'",
    // Safari does not count a WebSocket as 'self'.
    `connect-src 'self' ${origins.map(({ origin }) => origin.replace("http", "ws")).join(" ")}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
});

const refuse = (status: number): Response => new Response(null, { status });

async function pair({ devices, key }: HttpUses, request: Request): Promise<Response> {
  const given = pairing.safeParse(await request.json().catch(() => null)).data;
  if (!given) return refuse(400);
  try {
    devices.pair(given.code, given.name, given.deviceKey);
    return Response.json({ daemonKey: key.publicKey });
  } catch (error) {
    return Response.json(noticeOf(error), { status: hasCode(error, "webTooManyAttempts") ? 429 : 401 });
  }
}

/** Takes a socket's first message, which must be its device's signature of the greeting. */
function admit({ devices, connect }: HttpUses, socket: ServerWebSocket<SocketState>, signature: string): void {
  const { data: state } = socket;
  const end = (): void => {
    // Whatever the device sends before it sees the close is not read.
    state.connection?.closed();
    // A page cannot see why an upgrade failed, but it can see why its socket was closed.
    socket.close(NOT_PAIRED);
  };
  const device = devices.withKey(state.deviceKey)?.id;
  if (!device || !isProven(state.deviceKey, state.greeting.nonce, signature)) return void end();
  if (!devices.hasRoom(device)) return void socket.terminate();
  state.left = devices.connected(device, end);
  const transport: Transport = {
    write(message) {
      socket.send(message, message.length > 1024);
      return socket.getBufferedAmount() < BEHIND_BYTES;
    },
    close: () => socket.terminate(),
    pause() {
      state.whilePaused = 0;
    },
    resume() {
      state.whilePaused = undefined;
    },
  };
  state.connection = connect(transport, device);
}

/** Serves the app's files, pairing, and the protocol on a WebSocket. Being on the loopback grants nothing. */
export function serveHttp(uses: HttpUses, port: number): Server<SocketState> {
  const { devices, assets, key } = uses;
  const unproven = new Set<ServerWebSocket<SocketState>>();
  let strangers = { since: 0, count: 0 };

  function upgrade(request: Request, server: Server<SocketState>): Response | undefined {
    const [protocol, deviceKey = "", nonce = ""] = (request.headers.get("sec-websocket-protocol") ?? "").split(/, */);
    if (protocol !== SUBPROTOCOL) return refuse(401);
    if (Date.now() - strangers.since > 60_000) strangers = { since: Date.now(), count: 0 };
    if (!devices.withKey(deviceKey) && ++strangers.count > MAX_STRANGERS) return refuse(429);
    const greeting = { signature: key.prove(nonce), nonce: crypto.randomUUID() };
    const headers = { "sec-websocket-protocol": SUBPROTOCOL };
    return server.upgrade(request, { data: { deviceKey, greeting }, headers }) ? undefined : refuse(400);
  }

  function route(
    request: Request,
    server: Server<SocketState>,
    origins: URL[],
  ): ReturnType<typeof upgrade | typeof pair> {
    // A site whose name has been pointed at the loopback sends that name.
    if (!origins.some(({ host }) => host === request.headers.get("host"))) return refuse(421);
    const { pathname } = new URL(request.url);
    if (pathname !== "/pair" && pathname !== "/socket")
      return /^(GET|HEAD)$/.test(request.method) ? (assets.respond(pathname, request) ?? refuse(404)) : refuse(405);
    // The origin includes the port, so this also shuts out a page from an agent's dev server.
    if (!origins.some(({ origin }) => origin === request.headers.get("origin"))) return refuse(403);
    if (pathname === "/socket") return upgrade(request, server);
    return request.method === "POST" ? pair(uses, request) : refuse(405);
  }

  return Bun.serve<SocketState>({
    hostname: "127.0.0.1",
    port,
    // Otherwise another process could listen on the same port, and be handed a share of the connections.
    reusePort: false,
    development: false,
    maxRequestBodySize: PAIRING_BYTES,
    async fetch(request, server) {
      const origins = [localUrlOf(server.port), uses.publicUrl()].flatMap((url) => URL.parse(url ?? "") ?? []);
      const response = await route(request, server, origins);
      for (const [name, value] of Object.entries(guardsFor(origins))) response?.headers.set(name, value);
      return response;
    },
    error(error) {
      logFault(error);
      return refuse(500);
    },
    websocket: {
      maxPayloadLength: DEVICE_MESSAGE_BYTES,
      // Past this limit Bun drops messages, and the connection has its own way of waiting.
      backpressureLimit: 2 ** 30,
      perMessageDeflate: true,
      open(socket) {
        const [oldest] = unproven.add(socket);
        if (unproven.size > MAX_UNPROVEN) oldest?.terminate();
        socket.send(JSON.stringify(socket.data.greeting));
      },
      message(socket, message) {
        const { data: state } = socket;
        if (unproven.delete(socket)) admit(uses, socket, String(message).slice(0, PAIRING_BYTES));
        else if (state.whilePaused !== undefined && ++state.whilePaused > MAX_MESSAGES_PAUSED) socket.terminate();
        else if (state.connection?.gone.aborted === false) state.connection.receive(String(message));
      },
      drain(socket) {
        if (socket.getBufferedAmount() < BEHIND_BYTES) socket.data.connection?.drained();
      },
      close(socket) {
        unproven.delete(socket);
        socket.data.connection?.closed();
        socket.data.left?.();
      },
    },
  });
}
