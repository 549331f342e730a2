import * as z from "zod/mini";
import { notice } from "../../i18n/errors.ts";
import { isIdle, isLive, isWorking } from "../../model/rest.ts";
import { Records } from "../../platform/database/records.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import { within } from "../../platform/within.ts";
import type { Core, Handlers } from "../sessions/index.ts";
import type { TurnsElsewhere } from "../turns/turns.ts";
import type { ChecksElsewhere } from "../verify/verifier.ts";
import { type DriverUses, RemoteDriver } from "./driver.ts";
import { ErrandRecord } from "./errand.ts";
import { type GuestNeeds, guestHandlers } from "./guests/index.ts";
import { Links } from "./links.ts";
import { Outgoing, type OutgoingUses } from "./outgoing.ts";
import { hostAt, type Places } from "./place.ts";
import { Stay, StayRecord } from "./stay.ts";

type Own = "places" | "links" | "stays" | "ownerIds" | "errands" | "outgoing" | "envOf" | "leave";

type Needs = Omit<DriverUses, Own> &
  OutgoingUses &
  GuestNeeds &
  Core<"callers"> & {
    /** The places that are not hosts. */
    pools?: Places;
  };

export interface RemoteFeature {
  places: Places;
  turns: TurnsElsewhere;
  checks: ChecksElsewhere;
  handlers: Handlers[];
  recover(): void;
  resume(repo: string): void;
}

/** The fields of a session from which an errand's orders are made. */
const ORDERED = ["mode", "nextMode", "chosenModel", "until", "outbox"] as const;
/** A daemon that is told to stop gives the seats that it is giving back this long. The next one does the rest. */
const LEAVE_MS = 3000;

/**
 * Runs sessions on other machines, and in guests/ those of other machines here. driver.ts holds a session's seat, and
 * errand.ts takes each message there and follows it: outgoing.ts sends, incoming.ts checks, and mirror.ts stores.
 */
export function createRemote(needs: Needs): RemoteFeature {
  const { database, sessions, environments, callers, lifetime, requests, rules, verifier } = needs;
  const places: Places = (name) => {
    const { hosts } = needs.settings.current();
    const prefix = Object.hasOwn(hosts, name) && hosts[name];
    return prefix ? hostAt(prefix) : needs.pools?.(name);
  };
  /** That of the client which took up what the last daemon left. It serves until a session has its own. */
  let borrowed: Env | undefined;
  const leaving = new Set<Promise<void>>();
  const uses: DriverUses = {
    ...needs,
    places,
    links: new Links(),
    stays: new Records(database, "stay", StayRecord),
    ownerIds: new Records(database, "owner-id", z.string()),
    errands: new Records(database, "errand", ErrandRecord),
    outgoing: new Outgoing(needs),
    envOf: (session) => environments.find(session) ?? borrowed,
    leave(stay) {
      const left: Promise<void> = stay.leave().finally(() => leaving.delete(left));
      leaving.add(left);
      background(left);
    },
  };
  const drivers = new Map<string, RemoteDriver>();
  const driverOf = (id: string): RemoteDriver => drivers.getOrInsertComputed(id, () => new RemoteDriver(uses, id));

  sessions.events.on("changed", (session, previous) => {
    const driver = drivers.get(session.id);
    if (ORDERED.some((field) => session[field] !== previous?.[field])) driver?.sendOrders();
    if (!isWorking(session)) driver?.reviewSeat();
  });
  sessions.events.on("pruned", (id) => drivers.delete(id));
  requests.events.on("replied", (id, requestId, reply) => drivers.get(id)?.reply(requestId, reply));
  rules.events.on("changed", () => {
    for (const driver of drivers.values()) driver.sendOrders();
  });
  lifetime.onStop(() => within(LEAVE_MS, Promise.all(leaving)));

  // Following a turn starts nothing, so even a client that only reads lends its environment for the link.
  let waiting: ((env: Env) => void) | undefined;
  const takeUp = (env: Env): void => {
    const job = waiting;
    waiting = undefined;
    job?.(env);
  };
  callers.events.on("joined", (caller) => caller.isConfined || takeUp(caller.env));

  return {
    places,
    turns: { driver: driverOf, hasSeat: (id) => driverOf(id).hasSeat() },
    checks: {
      inWorktree: (op) => driverOf(op.id).check(op),
      onResult: (op, result) => driverOf(op.id).check(op, result),
    },
    handlers: [guestHandlers(needs)],

    recover() {
      const ended: Stay[] = [];
      for (const record of uses.stays.list("")) {
        const [stay, { id }] = [new Stay(uses, record), record.session];
        if (record.leaving) ended.push(stay);
        else drivers.set(id, new RemoteDriver(uses, id, stay));
      }
      for (const { id } of sessions.all().filter((one) => one.runsOn && isWorking(one))) {
        driverOf(id);
        sessions.setNote(id, "place", notice("waitingForClient"));
      }
      const held = [...drivers.values()];
      if (held.length + ended.length === 0) return;
      waiting = (env) => {
        borrowed = env;
        for (const stay of ended) uses.leave(stay);
        for (const driver of held) background(Promise.try(() => driver.recover()));
      };
    },

    resume(repo) {
      const env = environments.ofRepository(repo);
      const hadWaited = waiting === undefined && borrowed !== undefined;
      if (env) takeUp(env);
      // A turn may have come home while there was no environment to go on in.
      for (const session of hadWaited ? sessions.inRepository(repo) : []) {
        const isDue = session.runsOn && isLive(session) && isIdle(session) && !session.stage && !session.verify;
        if (isDue) background(verifier.afterTurn(session.id));
      }
    },
  };
}
