import { matchingLines, patternOf } from "../code/matches.ts";
import type { Direction } from "../scroll/search-bar.ts";
import type { Spot } from "../scroll/viewport.ts";
import type { ViewContext } from "../view.ts";
import { headKey, type LogDocument, partOf, seqOf, sliceKey } from "./document.ts";

export interface LogSearch {
  query: string;
  direction: Direction;
  /** A match must lie beyond this line. */
  from: Spot;
  width: number;
}

const ordered = <Item>(items: Item[], direction: Direction): Item[] => (direction > 0 ? items : items.toReversed());

/** Opens the entry if the match is in its body. */
async function findInEntry(document: LogDocument, seq: number, search: LogSearch): Promise<Spot | undefined> {
  const { query, direction, from, width } = search;
  const entry = await document.entries.fetch(seq);
  const isBeyond = (key: number, line: number): boolean => (key - from.key || line - from.line) * direction > 0;
  const inBlock = (key: number): Spot | undefined => {
    const lines = ordered(matchingLines(document.lines(key, width) ?? [], query), direction);
    const line = lines.find((line) => isBeyond(key, line));
    return line === undefined ? undefined : { key, line };
  };
  if (!entry || !("body" in entry)) return inBlock(headKey(seq));

  const inBody = async (): Promise<Spot | undefined> => {
    const { bodies } = document;
    const wasOpen = document.isOpen(seq);
    const folds = document.folds(seq, width);
    if (!folds) return undefined;
    await bodies.fetch(entry, 0);
    const edge = direction > 0 ? 0 : bodies.partsOf(seq) - 1;
    const start = seqOf(from.key) === seq ? Math.max(0, partOf(from.key)) : edge;
    for (let part = start; part >= 0 && part < bodies.partsOf(seq); part += direction) {
      for (const [slice, text] of ordered([...(await bodies.fetch(entry, part)).entries()], direction)) {
        if (!patternOf(query).test(text)) continue;
        document.setOpen(seq, true);
        const spot = inBlock(sliceKey(seq, part, slice));
        if (spot) return spot;
        document.setOpen(seq, wasOpen);
      }
    }
    return undefined;
  };
  const inHead = (): Spot | undefined => {
    const spot = inBlock(headKey(seq));
    if (spot || entry.kind !== "tool" || seq === seqOf(from.key) || !patternOf(query).test(entry.title)) return spot;
    document.setOpen(seq, true);
    return inBlock(headKey(seq));
  };
  return direction > 0 ? (inHead() ?? (await inBody())) : ((await inBody()) ?? inHead());
}

/** The daemon finds the entry in all of the history, and then its lines are searched here. */
export async function findInLog(context: ViewContext, document: LogDocument, search: LogSearch): Promise<Spot | null> {
  const start = seqOf(search.from.key);
  const direction = search.direction > 0 ? "newer" : "older";
  for (let from = start; from >= 1; ) {
    const { seq } = await context.link.call("log.search", { id: context.id, text: search.query, from, direction });
    if (seq === null) break;
    const spot = await findInEntry(document, seq, search);
    // The text may be part of the Markdown, and not show as it was typed.
    if (spot || seq !== start) return spot ?? { key: headKey(seq), line: 0 };
    from = seq + search.direction;
  }
  return null;
}
