import { existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { logFault } from "../../../platform/faults.ts";
import { copyWhole } from "../../../platform/files.ts";
import { Serial } from "../../../platform/serial.ts";
import type { ResultOf } from "../../../protocol/contract.ts";
import { guestMethods } from "../../../protocol/guests.ts";
import { type Caller, type Handlers, type Operation, serve } from "../../sessions/index.ts";
import { findLarge } from "../files.ts";
import { Caches } from "./caches.ts";
import { Errands, type ErrandUses } from "./errands.ts";
import { Feed, type FeedUses } from "./feed.ts";
import { Guests } from "./guests.ts";
import { inShort, packWhatStays } from "./left-behind.ts";

export type GuestNeeds = Omit<ErrandUses & FeedUses, "caches" | "guests" | "errands">;

/** The far side: what a daemon does for the sessions of other machines. */
export function guestHandlers(needs: GuestNeeds): Handlers {
  const { sessions, workspaces, environments } = needs;
  const caches = new Caches(needs.paths);
  const guests = new Guests({ ...needs, caches });
  const errands = new Errands({ ...needs, caches, guests });
  const feeds = new WeakMap<Caller, Feed>();
  const feedOf = (caller: Caller): Feed =>
    feeds.getOrInsertComputed(caller, () => new Feed({ ...needs, errands }, caller));
  // A call that an earlier link made may still be at work when the next link makes it again.
  const serial = new Serial();
  let listening = 0;
  let heardAt = performance.now();

  return serve(guestMethods, {
    "guest.look": async ({ key, cache, submodule }, { env }) => ({
      commits: await caches.commits(caches.folderOf(cache, submodule), env),
      files: guests.filesOf(key),
      isNew: !errands.get(key),
    }),
    "guest.lacks": ({ cache, large }) => large.filter((file) => !findLarge([caches.folderOf(cache, ".git")], file)),
    "guest.put": ({ upload, offset, data }) => caches.put(upload, offset, data),
    "guest.receive": (pack, { env }) => caches.receive(pack, env),
    "guest.start": (start, { env }) => serial.run(start.setting.key, () => errands.start(start, env)),
    "guest.follow": ({ key, errand: number, from, orders }, caller) =>
      serial.run(key, async () => {
        const errand = errands.get(key, number);
        if (errand) feedOf(caller).follow(key, errand, from);
        await errands.obey(key, number, orders, caller.env);
        return errand !== undefined;
      }),
    "guest.order": ({ key, errand, orders }, { env }) => serial.run(key, () => errands.obey(key, errand, orders, env)),
    "guest.steer": (steer) => errands.steer(steer),
    "guest.news": (_, caller) => {
      // A link can die with no sign, so only an owner that asks again counts as there.
      listening++;
      return feedOf(caller)
        .next()
        .finally(() => {
          listening--;
          heardAt = performance.now();
        });
    },

    async "guest.pack"({ key, files, known }, { env }) {
      const store = workspaces.store({ id: key, env });
      return { start: 0, ...(await caches.offer((file) => caches.pack(store, files, known, file))) };
    },
    async "guest.conversation"({ key, size, hash }, { env }) {
      const guest = sessions.get(key);
      const id = guest.conversations[guest.agent]?.id;
      const path = id && (await errands.conversationFile(key, environments.find(guest) ?? env, guest.agent, id));
      if (!path || !existsSync(path)) return null;
      const bytes = await Bun.file(path).bytes();
      const start = Bun.SHA256.hash(bytes.subarray(0, size), "hex") === hash ? size : 0;
      if (start === bytes.length) return null;
      return { start, ...(await caches.offer((file) => writeFileSync(file, bytes.subarray(start)))) };
    },
    "guest.leftBehind": ({ key }, { env }) => {
      const pack = async (op: Operation): Promise<ResultOf<"guest.leftBehind">> => {
        let names = errands.get(key)?.ended?.leftBehind ?? [];
        const offer = await caches.offer(async (file) => {
          names = await packWhatStays(workspaces.worktree(op), names, file);
        });
        return { start: 0, ...offer, names: inShort(names) };
      };
      // The turn's own work must come home whatever becomes of this, and the owner names all that did not.
      return needs.operations.run(key, env, pack, { patient: true }).catch((error) => {
        logFault(error);
        return null;
      });
    },
    async "guest.large"({ key, file }, { env }) {
      const { storeObjects, gitDir } = workspaces.recorded({ id: key, env });
      const path = findLarge([dirname(storeObjects), gitDir], file);
      return path ? { start: 0, ...(await caches.offer((upload) => copyWhole(path, upload))) } : null;
    },
    "guest.get": ({ upload, offset }) => caches.get(upload, offset),

    "guest.check": (check, { env }) => serial.run(check.setting.key, () => guests.check(check, env)),
    "guest.cancelCheck": ({ key }) => guests.cancelCheck(key),
    "guest.close": ({ key, env }, caller) => {
      guests.cancelCheck(key);
      return serial.run(key, () => guests.close(key, { ...caller.env, ...env }));
    },
    "guest.silence": () => (listening > 0 ? 0 : (performance.now() - heardAt) / 1000),
  });
}
