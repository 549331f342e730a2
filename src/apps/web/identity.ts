import { get, set } from "idb-keyval";
import { CodedError, refusal } from "../../i18n/errors.ts";
import { type Greeting, proofText } from "../../model/web.ts";
import { stored } from "./state.ts";

const CURVE = { name: "ECDSA", namedCurve: "P-256" };
const SIGNATURE = { name: "ECDSA", hash: "SHA-256" };

/** The public keys of this device and of its daemon. The private key is in IndexedDB, and no script can read it out. */
export const pairing = stored<{ deviceKey: string; daemonKey: string }>("pairing");

const textOf = (bytes: ArrayBuffer): string =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

const bytesOf = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));

export const newNonce = (): string => textOf(crypto.getRandomValues(new Uint8Array(18)).buffer);

export async function pair(code: string, name: string): Promise<void> {
  const { privateKey, publicKey } = await crypto.subtle.generateKey(CURVE, false, ["sign"]);
  const deviceKey = textOf(await crypto.subtle.exportKey("spki", publicKey));
  const body = JSON.stringify({ code, name, deviceKey });
  const response = await fetch("/pair", { method: "POST", body }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!answer) throw refusal("webUnreachable");
  if (!response?.ok) throw new CodedError(answer);
  await set("key", privateKey);
  pairing.set({ deviceKey, daemonKey: answer.daemonKey });
}

/** The daemon's nonce, if `message` is its greeting in answer to `nonce`. */
export async function checkGreeting(message: string, nonce: string): Promise<string | null> {
  try {
    const greeting: Greeting = JSON.parse(message);
    const key = await crypto.subtle.importKey("raw", bytesOf(pairing.value?.daemonKey ?? ""), CURVE, false, ["verify"]);
    const isGood = await crypto.subtle.verify(SIGNATURE, key, bytesOf(greeting.signature), proofText("daemon", nonce));
    return isGood ? greeting.nonce : null;
  } catch {
    return null;
  }
}

/** Empty if the browser has dropped the key, which the daemon answers as it does any stranger. */
export async function prove(nonce: string): Promise<string> {
  const key = await get<CryptoKey>("key");
  return key ? textOf(await crypto.subtle.sign(SIGNATURE, key, proofText("device", nonce))) : "";
}
