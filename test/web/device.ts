import { generateKeyPairSync, sign } from "node:crypto";
import { proofText } from "../../src/model/web.ts";
import { until } from "../support/until.ts";
import type { World } from "../support/world.ts";

export const codeOf = (link: string): string => link.split("#pair=")[1];

export function newKeys() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    deviceKey: publicKey.export({ type: "spki", format: "der" }).toString("base64url"),
    prove: (nonce: string) =>
      sign("sha256", proofText("device", nonce), { key: privateKey, dsaEncoding: "ieee-p1363" }).toString("base64url"),
  };
}

export const postPairing = (url: string, code: string, headers = {}, { deviceKey } = newKeys()) =>
  fetch(`${url}/pair`, {
    method: "POST",
    headers: { origin: url, ...headers },
    body: JSON.stringify({ code, name: "Phone", deviceKey }),
  });

/** Speaks to the daemon as the page does. `call` rejects with the refusal's notice. */
export function openSocket(url: string, { deviceKey, prove }: ReturnType<typeof newKeys>) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/socket`, {
    protocols: ["codiva", deviceKey, "nonce"],
    headers: { origin: url },
  });
  let isGreeted = false;
  const answers = new Map();
  let calls = 0;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (isGreeted) answers.set(message.id, message);
    else socket.send(prove(message.nonce));
    isGreeted = true;
  };
  return {
    socket,
    closed: new Promise<number>((resolve) => socket.addEventListener("close", ({ code }) => resolve(code))),
    async call(method: string, params = {}) {
      await until(() => isGreeted);
      const id = ++calls;
      socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
      const { result, error } = await until(() => answers.get(id));
      return error ? Promise.reject(error.data) : result;
    },
    [Symbol.dispose]: () => socket.close(),
  };
}

/** A paired device without a browser. The web app must be on. */
export async function pairDevice(world: World) {
  const { url: link } = await world.json("web", "pair");
  const url = new URL(link).origin;
  const keys = newKeys();
  await postPairing(url, codeOf(link), {}, keys);
  return { ...openSocket(url, keys), keys };
}
