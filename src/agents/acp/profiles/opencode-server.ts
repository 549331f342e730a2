import type { Line } from "../profile.ts";
import { ifAnswered } from "../wire.ts";

const ANSWER_MS = 10_000;

/** A port for its HTTP server, since it tells nobody of the one that it would pick. */
export function freePort(): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return listener.port;
}

/** Reads from the HTTP server of the session's own process what ACP does not tell. Undefined if it cannot be had. */
export function fromServer({ launch, options }: Line, path: string): Promise<unknown> {
  const login = `${options.env.OPENCODE_SERVER_USERNAME ?? "opencode"}:${launch.env?.OPENCODE_SERVER_PASSWORD}`;
  const asked = fetch(`http://127.0.0.1:${launch.port}${path}`, {
    headers: { authorization: `Basic ${Buffer.from(login).toString("base64")}` },
    proxy: false,
    keepalive: false,
  }).then((response) => response.json());
  return ifAnswered(asked, ANSWER_MS);
}
