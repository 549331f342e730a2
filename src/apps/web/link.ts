import { JSONRPCClient, type JSONRPCRequest, type JSONRPCResponse } from "json-rpc-2.0";
import { CodedError, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { NOT_PAIRED, SUBPROTOCOL } from "../../model/web.ts";
import type { Link, MethodName, Notifications, ParamsOf, ResultOf } from "../../protocol/contract.ts";
import { REFUSED } from "../../protocol/version.ts";
import type { Welcome } from "../../protocol/web.ts";
import { checkGreeting, newNonce, pairing, prove } from "./identity.ts";
import { Cell, useCell, useLoaded } from "./state.ts";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 8000;
/** A socket that is silent for one beat is asked, and one that is silent for two is given up. */
const BEAT_MS = 8000;
/** A phone that wakes may hold a socket that looks open and is dead, so it gets only this long to answer. */
const WAKE_MS = 2500;

/** The line to the daemon, which reconnects by itself. A call that was under way when it broke fails. */
class WebLink implements Link {
  /** A new object for each connection, and null while there is none. */
  readonly welcome = new Cell<Welcome | null>(null);
  /** While the link is down, when the daemon was last heard. */
  readonly downSince = new Cell<number | null>(null);
  /** Why there is no connection, where trying again may not help. */
  readonly refused = new Cell<"revoked" | "stranger" | null>(null);
  readonly #notifications = new EventTarget();
  readonly #rpc = new JSONRPCClient((request) => this.#socket?.send(JSON.stringify(request)));
  #socket: WebSocket | undefined;
  /** Both sides have proved themselves. Until then nothing is sent, and nothing that comes is believed. */
  #isProven = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #pauseMs = FIRST_PAUSE_MS;
  #heardAt = Date.now();

  start(): void {
    pairing.follow(() => this.#open());
    const wake = (): void => {
      if (document.hidden) return;
      if (this.welcome.value) this.#probe(WAKE_MS);
      else this.#open();
    };
    document.addEventListener("visibilitychange", wake);
    addEventListener("online", wake);
    addEventListener("offline", wake);
    this.#open();
  }

  /** A call that is repeated with the same `once` key takes effect only once. */
  async call<Name extends MethodName>(method: Name, params: ParamsOf<Name>, once?: string): Promise<ResultOf<Name>> {
    if (!this.#isProven || this.#socket?.readyState !== WebSocket.OPEN) throw refusal("webOffline");
    try {
      return await this.#rpc.request(method, { ...params, once });
    } catch (error) {
      const { code, data } = error as { code?: number; data?: Notice };
      throw code === REFUSED && data ? new CodedError(data) : refusal("webOffline");
    }
  }

  on<Name extends keyof Notifications>(name: Name, listener: (params: Notifications[Name]) => void): () => void {
    const handle = (event: Event): void => listener((event as CustomEvent).detail);
    this.#notifications.addEventListener(name, handle);
    return () => this.#notifications.removeEventListener(name, handle);
  }

  retry(): void {
    this.#open();
  }

  #open(): void {
    this.#drop();
    if (!pairing.value) return;
    const nonce = newNonce();
    const protocols = [SUBPROTOCOL, pairing.value.deviceKey, nonce];
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`, protocols);
    this.#socket = socket;
    socket.onmessage = ({ data }) => {
      socket.onmessage = null;
      this.#greet(socket, data, nonce).catch(() => {});
    };
    socket.onclose = ({ code }) => {
      if (code !== NOT_PAIRED || !this.#isProven) return this.#lost();
      this.refused.set("revoked");
      pairing.set(null);
    };
    this.#after(BEAT_MS, () => this.#lost());
  }

  async #greet(socket: WebSocket, greeting: string, nonce: string): Promise<void> {
    const challenge = await checkGreeting(greeting, nonce);
    const signature = challenge === null ? null : await prove(challenge);
    if (socket !== this.#socket) return;
    this.refused.set(signature === null ? "stranger" : null);
    if (signature === null) return this.#lost();
    socket.send(signature);
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#isProven = true;
    const welcome = await this.call("device.hello", {});
    this.#pauseMs = FIRST_PAUSE_MS;
    this.downSince.set(null);
    this.welcome.set(welcome);
  }

  #receive(message: JSONRPCRequest | JSONRPCResponse): void {
    this.#heardAt = Date.now();
    this.#after(BEAT_MS, () => this.#probe(BEAT_MS));
    if ("method" in message)
      this.#notifications.dispatchEvent(new CustomEvent(message.method, { detail: message.params }));
    else this.#rpc.receive(message);
  }

  #probe(patienceMs: number): void {
    this.call("device.hello", {}).catch(() => {});
    const wait = (unsent: number): void =>
      this.#after(patienceMs, () => {
        // The question may be behind a photo that is still going out.
        const left = this.#socket?.bufferedAmount ?? 0;
        if (unsent - left > 1024) wait(left);
        else this.#lost();
      });
    wait(this.#socket?.bufferedAmount ?? 0);
  }

  #lost(): void {
    this.#drop();
    this.downSince.set(this.#heardAt);
    this.#after(this.#pauseMs, () => this.#open());
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
  }

  #drop(): void {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = undefined;
    this.#isProven = false;
    this.#rpc.rejectAllPendingRequests("");
    this.welcome.set(null);
  }

  #after(ms: number, job: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(job, ms);
  }
}

export const link = new WebLink();

/** As `useLoaded`, for what the daemon knows: it waits for a connection, and loads again on each new one. */
export const useAnswer: typeof useLoaded = (load, keys) => {
  const welcome = useCell(link.welcome);
  return useLoaded(() => (welcome ? load() : undefined), [welcome, ...keys]);
};
