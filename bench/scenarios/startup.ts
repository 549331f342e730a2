import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Session } from "../../src/model/session.ts";
import { openDatabase } from "../../src/platform/database/database.ts";
import { saveEntry } from "../../src/platform/database/entries.ts";
import { loadSession, saveSession } from "../../src/platform/database/sessions.ts";
import type { World } from "../../test/support/world.ts";
import { type Figure, medians, type Scenarios } from "../figures.ts";
import { createBenchWorld, type Moment, timeTo } from "../gestures.ts";

async function againstEmpty(world: World): Promise<Figure[]> {
  await using empty = await createBenchWorld();
  const compare = async (name: string, moment: Moment): Promise<Figure> => {
    const [value = 0, usual = 0] = await medians(5, [timeTo(moment, world), timeTo(moment, empty)]);
    return { name, value, unit: "ms", against: { name: "empty start", value: usual } };
  };
  return [await compare("first echoed key", "echoMs"), await compare("list filled", "listMs")];
}

/** Copies a real merged session and a real open one, with their records, and gives each copy a log. */
async function storeHistory(world: World, sessions: number, entries: number): Promise<void> {
  const claude = ["--agent", "claude", "--mode", "full"];
  const merged = await world.task("Add a cart [[todo 3]] [[write cart.js one]]", ...claude);
  await world.json("merge", merged.id);
  const open = await world.task("Explain the cart [[todo 3]]", ...claude);
  await world.json("daemon", "stop");
  using database = openDatabase(join(world.codivaHome, "codiva.db"));
  const copyRecords = database.query("INSERT INTO records SELECT kind, ?, key, value FROM records WHERE owner = ?");
  database.transaction(() => {
    for (let n = 0; n < sessions; n++) {
      const model = loadSession(database, n % 50 ? merged.id : open.id) as Session;
      const id = `s${n}`;
      saveSession(database, { ...model, id, createdAt: model.createdAt + n, statusSince: model.statusSince + n });
      copyRecords.run(id, model.id);
      for (let seq = 1; seq <= entries / sessions; seq++) {
        saveEntry(database, id, { seq, at: 0, kind: "assistant", text: `I read module ${seq}, and found a fault.` });
      }
    }
  })();
}

export const scenarios: Scenarios = {
  /** The one start after an install, which has no build of the code yet. */
  async "long:first-start"() {
    await using world = await createBenchWorld();
    const cache = join(world.root, "code");
    world.env.CODIVA_CODE_CACHE = cache;
    const afresh = (moment: Moment) => async (): Promise<number> => {
      await world.codiva("daemon", "stop");
      rmSync(cache, { recursive: true, force: true });
      return timeTo(moment, world)();
    };
    const [echo = 0, list = 0] = await medians(3, [afresh("echoMs"), afresh("listMs")]);
    return [
      { name: "first echoed key", value: echo, unit: "ms" },
      { name: "list filled", value: list, unit: "ms" },
    ];
  },

  /** All in this repository, with a million log entries. One in fifty is still open, and the rest are merged. */
  async "saved:5000"() {
    await using world = await createBenchWorld();
    await storeHistory(world, 5000, 1_000_000);
    return await againstEmpty(world);
  },
};
