// What the web app and its server agree on, besides the protocol.

/** A WebSocket offers this subprotocol, then the device's public key and a nonce. Keys and signatures are base64url. */
export const SUBPROTOCOL = "codiva";

/** The daemon's first message on a WebSocket. The device answers it with its own signature, and JSON-RPC follows. */
export interface Greeting {
  signature: string;
  nonce: string;
}

/** What one side signs, with ECDSA on P-256, to prove itself to the side that chose `nonce`. */
export const proofText = (side: "daemon" | "device", nonce: string): Uint8Array<ArrayBuffer> =>
  new TextEncoder().encode(`codiva ${side} ${nonce}`);

/** The code with which a WebSocket is closed if its device is unknown or has been revoked. */
export const NOT_PAIRED = 4401;

/** A browser fetches its worker's script from whatever holds the port, so this is a name that no other app has. */
export const WORKER_PATH = "/codiva-worker.js";

/** The daemon puts this at the top of the worker's script, as `SHELL`. */
export interface Shell {
  build: string;
  /** By path, each file's hash for subresource integrity. */
  files: Record<string, string>;
}

/** One message from a device, with its photos. */
export const DEVICE_MESSAGE_BYTES = 16 * 1024 * 1024;

export interface PushMessage {
  /** The session that a tap opens. */
  id: string;
  title: string;
  body: string;
}
