import { labels } from "../i18n/labels.ts";
import { type Row, waitingSince } from "../model/row.ts";
import { GROUPS, type Group } from "../model/status.ts";
import { statusOf } from "./row.ts";

const normal = (text: string): string => text.normalize("NFKC").toLowerCase();

/** Every word must match. `status:` and `agent:` tie a word to that field. */
export function filterOf(query: string): (row: Row) => boolean {
  const tests = normal(query)
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => {
      const [, field, wanted = ""] = /^(?:(status|agent):)?(.*)$/.exec(word) ?? [];
      return (row: Row): boolean => {
        const status = `${row.status} ${statusOf(row).text} ${row.group} ${labels().group[row.group]}`;
        const agent = `${row.agent} ${row.model ?? ""}`;
        const any = `${row.id} ${row.title} ${row.branch} ${status} ${agent}`;
        return normal(field === "status" ? status : field === "agent" ? agent : any).includes(wanted);
      };
    });
  return (row) => tests.every((test) => test(row));
}

/** The longest wait for the user is first, and the latest done. Other rows keep their order, with the queue after them. */
export function compareRows(a: Row, b: Row): number {
  if (a.group !== b.group) return GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group);
  if (a.group === "needs_you") return waitingSince(a) - waitingSince(b);
  if (a.group === "done") return b.statusSince - a.statusSince;
  const [aWaits, bWaits] = [a.status === "queued", b.status === "queued"];
  return Number(aWaits) - Number(bWaits) || (aWaits ? a.queuedAt - b.queuedAt : a.createdAt - b.createdAt);
}

/** The groups that have any row which matches `query`, in the order of the list. */
export function arrangeRows(rows: Row[], query: string): { group: Group; rows: Row[] }[] {
  const sorted = rows.filter(filterOf(query)).sort(compareRows);
  return [...Map.groupBy(sorted, ({ group }) => group)].map(([group, members]) => ({ group, rows: members }));
}
