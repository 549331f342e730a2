import { once } from "node:events";
import {
  type AddressInfo,
  connect,
  createServer,
  type ListenOptions,
  type NetConnectOpts,
  type Socket,
} from "node:net";

/** Passes connections on. With a unix socket between two of them, it joins two network namespaces. */
export async function startRelay(from: ListenOptions, to: () => NetConnectOpts | null) {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const target = to();
    if (!target) return void near.on("error", () => {}).destroy();
    const far = connect(target).setNoDelay();
    for (const [one, other] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(one);
      one.pipe(other);
      one.on("error", () => other.destroy());
      one.on("close", () => {
        sockets.delete(one);
        other.end();
      });
    }
  });
  await once(server.listen(from), "listening");
  const drop = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    drop,
    [Symbol.dispose]() {
      drop();
      server.close();
    },
  };
}
