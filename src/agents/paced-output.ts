import { dlopen } from "bun:ffi";
import { closeSync } from "node:fs";
import type { Socket } from "bun";

// Waking for each streamed word is most of the daemon's CPU under load, so when many agents stream at once, each is
// read only once a round. Bun cannot pause reading from a pipe, so agents write to a socket.

const IS_MAC = process.platform === "darwin";
const AF_UNIX = 1;
/** With close-on-exec on Linux. On macOS, Bun passes a child only the descriptors that it is given. */
const SOCK_STREAM = IS_MAC ? 1 : 1 | 0o2000000;

const [SOL_SOCKET, SO_SNDBUF, SO_RCVBUF] = IS_MAC ? [0xffff, 0x1001, 0x1002] : [1, 7, 8];
const { socketpair, setsockopt } = dlopen(IS_MAC ? "libSystem.B.dylib" : "libc.so.6", {
  socketpair: { args: ["i32", "i32", "i32", "ptr"], returns: "i32" },
  setsockopt: { args: ["i32", "i32", "i32", "ptr", "u32"], returns: "i32" },
}).symbols;

const ROUND_MS = 250;
/** With fewer agents than this writing in one round, each is read at once. */
const CROWD = 12;
/** An agent that sends this much at a time is held up by waiting, and gains nothing from it. */
const BULK_BYTES = 16 * 1024;
/** The default on macOS is 8 KB, with which no read would ever count as bulk. */
const BUFFER_BYTES = new Int32Array([128 * 1024]);
/** A handshake is a chain of short answers, each of which would wait for a round. */
const OPENING_READS = 30;

const heard = new Set<Socket>();
let crowded = false;

function endRound(): void {
  if (crowded) for (const socket of heard) socket.resume();
  crowded = heard.size >= CROWD;
  heard.clear();
}

function pace(socket: Socket): void {
  if (heard.size === 0) setTimeout(endRound, ROUND_MS);
  heard.add(socket);
  if (crowded) socket.pause();
}

/**
 * Calls `start` with a descriptor for a child's standard output, and `onData` with what the child writes there.
 * `ended` resolves when the output ends, and rejects if `onData` throws.
 */
export function pacedOutput<Started>(
  start: (descriptor: number) => Started,
  onData: (chunk: Uint8Array) => void,
): { started: Started; ended: Promise<void> } {
  const pair = new Int32Array(2);
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) !== 0) throw new Error("socketpair failed: too many open files?");
  const [ours = 0, theirs = 0] = pair;
  setsockopt(theirs, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES, BUFFER_BYTES.byteLength);
  setsockopt(ours, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES, BUFFER_BYTES.byteLength);
  try {
    return { started: start(theirs), ended: read(ours, onData) };
  } catch (error) {
    closeSync(ours);
    throw error;
  } finally {
    closeSync(theirs);
  }
}

function read(fd: number, onData: (chunk: Uint8Array) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let reads = 0;
    const data = (socket: Socket, chunk: Uint8Array): void => {
      try {
        onData(chunk);
        if (++reads > OPENING_READS && chunk.length < BULK_BYTES) pace(socket);
      } catch (error) {
        reject(error);
        socket.terminate();
      }
    };
    Bun.connect({ fd, socket: { data, close: () => resolve() } } as never).catch(reject);
  });
}
