import type { Core, Handlers } from "../sessions/index.ts";
import { hostAt, type Places } from "./place.ts";

interface Needs extends Core<"settings"> {
  /** The places that are not hosts. */
  pools?: Places;
}

/** Runs sessions on other machines, and those of other machines here. */
export function createRemote(needs: Needs): { places: Places; handlers: Handlers[] } {
  const places: Places = (name) => {
    const { hosts } = needs.settings.current();
    const prefix = Object.hasOwn(hosts, name) && hosts[name];
    return prefix ? hostAt(prefix) : needs.pools?.(name);
  };
  return { places, handlers: [] };
}
