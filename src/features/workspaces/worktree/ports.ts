import { refusal } from "../../../i18n/errors.ts";

export const PORTS_PER_SESSION = 10;

/** Below the ranges from which Linux and macOS pick ports for outgoing connections. */
const FIRST = 20_000;
const BLOCKS = 1200;

export const isForSessions = (port: number): boolean => port >= FIRST && port < FIRST + BLOCKS * PORTS_PER_SESSION;

function isFree(port: number): boolean {
  try {
    // The wildcard address is refused while any address holds the port. On macOS it would also wake the firewall.
    const hostname = process.platform === "linux" ? "0.0.0.0" : "127.0.0.1";
    Bun.listen({ hostname, port, exclusive: true, socket: { data() {} } }).stop(true);
    return true;
  } catch {
    return false;
  }
}

/** The first of ten ports that nothing listens on and that are not leased, from `wanted` on. */
export function leasePorts(leased: ReadonlySet<number | null>, wanted: number | null): number {
  const from = wanted === null ? Math.floor(Math.random() * BLOCKS) : (wanted - FIRST) / PORTS_PER_SESSION;
  for (let step = 0; step < BLOCKS; step++) {
    const first = FIRST + ((from + step) % BLOCKS) * PORTS_PER_SESSION;
    if (!leased.has(first) && Array.from({ length: PORTS_PER_SESSION }, (_, n) => first + n).every(isFree))
      return first;
  }
  throw refusal("noFreePorts");
}
