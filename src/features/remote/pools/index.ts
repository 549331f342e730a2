import { poolMethods } from "../../../protocol/pools.ts";
import { type Core, type Handlers, serve } from "../../sessions/index.ts";
import type { Places } from "../place.ts";
import { checkPool } from "./check.ts";
import { Pools } from "./pools.ts";

export function createPools(needs: Core<"database" | "settings" | "sessions" | "environments">): {
  pools: Places;
  handlers: Handlers[];
} {
  const pools = new Pools(needs);
  const handlers = serve(poolMethods, {
    "pool.check": ({ pool }, { env, gone }) =>
      checkPool(pool, { settings: needs.settings.current(), slots: pools.slots, env, gone }),
  });
  return { pools: (name) => pools.find(name), handlers: [handlers] };
}
