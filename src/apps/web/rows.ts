import type { Row } from "../../model/row.ts";
import { pairing } from "./identity.ts";
import { link } from "./link.ts";
import { Cell } from "./state.ts";

/** Every repository's sessions by id, or null until they have come. While the link is down they stay as last seen. */
export const rows = new Cell<ReadonlyMap<string, Row> | null>(null);
/** How many closed sessions have no row yet. */
export const olderCount = new Cell(0);

let history = false;

async function watch(): Promise<void> {
  const answer = await link.call("session.watch", { all: true, history });
  rows.set(new Map(answer.rows.map((row) => [row.id, row])));
  olderCount.set(answer.older.count);
}

export function loadOlder(): Promise<void> {
  history = true;
  return watch();
}

export const titleOfSession = (id: string): string | undefined => rows.value?.get(id)?.title;

export const nameOfRepository = (repo: string): string => repo.split("/").at(-1) || repo;

export function followRows(): void {
  link.welcome.follow(() => link.welcome.value && watch().catch(() => {}));
  pairing.follow(() => rows.set(null));
  link.on("older", ({ count }) => olderCount.set(count));
  link.on("rows", ({ changed, gone }) => {
    const next = new Map(rows.value);
    for (const fields of changed) next.set(fields.id, { ...next.get(fields.id), ...fields } as Row);
    for (const id of gone) next.delete(id);
    rows.set(next);
  });
}
