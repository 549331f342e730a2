import { describe } from "../i18n/describe.ts";
import { formatCost, formatTime } from "../i18n/labels.ts";
import { pipelineWords } from "../i18n/pipeline.ts";
import type { Row } from "../model/row.ts";
import { firstLine, printableLine } from "../model/text.ts";
import type { Digest } from "../protocol/pipeline.ts";
import { forecastsOf, sizeOf, statusOf, summaryOf, verifyOf } from "./row.ts";
import type { Tone, Toned } from "./text.ts";

export interface DigestSection {
  heading: Toned;
  items: { id: string; title: string; detail: string }[];
}

const DETAIL_LENGTH = 300;

/** Whether anything came to rest in that time, which makes the digest worth showing unasked. */
export const hasNews = ({ landed, ready, stopped, answered }: Digest): boolean =>
  [landed, ready, stopped, answered].some((rows) => rows.length > 0);

/** Those of several machines as one. */
export function joinDigests(digests: Digest[]): Digest {
  const costs = digests.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    since: Math.min(...digests.map(({ since }) => since)),
    landed: digests.flatMap(({ landed }) => landed),
    ready: digests.flatMap(({ ready }) => ready),
    stopped: digests.flatMap(({ stopped }) => stopped),
    answered: digests.flatMap(({ answered }) => answered),
    working: digests.flatMap(({ working }) => working),
    repairs: digests.flatMap(({ repairs }) => repairs),
    costUsd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null,
  };
}

/** The digest in one line, such as "Since 12:30: 3 landed, 1 ready, 1 stopped, $1.20". */
export function digestHeadline(digest: Digest): string {
  const { counts, since, nothing } = pipelineWords().digest;
  const parts = (["landed", "ready", "stopped", "answered", "working"] as const).flatMap((key) =>
    digest[key].length > 0 ? counts[key](digest[key].length) : [],
  );
  if (parts.length === 0) return nothing(formatTime(digest.since));
  return since(formatTime(digest.since), [...parts, ...(digest.costUsd === null ? [] : [formatCost(digest.costUsd)])]);
}

const whatWasDone = (row: Row): string => [sizeOf(row.diff), row.summary].filter(Boolean).join(" · ");

function whyStopped(row: Row): string {
  const [forecast] = row.pending || row.error ? [] : forecastsOf(row);
  if (row.verify === "failed" && row.status === "completed" && !row.error)
    return [verifyOf(row.verify).text, row.summary].filter(Boolean).join(" · ");
  const status = row.error || row.pending ? "" : statusOf(row).text;
  return forecast ?? [status, summaryOf(row).text].filter(Boolean).join(": ");
}

/** The sections that have anything in them, with what needs the user first. */
export function digestSections(digest: Digest): DigestSection[] {
  const { headings } = pipelineWords().digest;
  const item = ({ id, title }: Pick<Row, "id" | "title">, detail: string): DigestSection["items"][number] => ({
    id,
    title: printableLine(title),
    detail: printableLine(firstLine(detail, DETAIL_LENGTH)),
  });
  const section = (key: keyof typeof headings, tone: Tone, items: DigestSection["items"]): DigestSection[] =>
    items.length > 0 ? [{ heading: { text: headings[key], tone }, items }] : [];
  const ofRows = (key: Exclude<keyof typeof headings, "repairs">, tone: Tone, detail: (row: Row) => string) =>
    section(
      key,
      tone,
      digest[key].map((row) => item(row, detail(row))),
    );
  const repeats = Map.groupBy(digest.repairs, ({ id, cause }) => `${id} ${describe(cause)}`).values();
  const repairs = [...repeats].flatMap(([first, ...more]) =>
    first ? item(first, `${more.length > 0 ? `${more.length + 1}× ` : ""}${describe(first.cause)}`) : [],
  );
  return [
    ...ofRows("stopped", "warning", whyStopped),
    ...ofRows("ready", "good", whatWasDone),
    ...ofRows("landed", "special", whatWasDone),
    ...ofRows("answered", "info", whatWasDone),
    ...section("repairs", "dim", repairs),
    ...ofRows("working", "accent", (row) => statusOf(row).text),
  ];
}
