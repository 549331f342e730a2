import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { describe } from "../../../i18n/describe.ts";
import { reviewWords } from "../../../i18n/tui/review.ts";
import { viewWords } from "../../../i18n/view.ts";
import { webWords } from "../../../i18n/web/app.ts";
import type { LogEntry } from "../../../model/log.ts";
import type { Row } from "../../../model/row.ts";
import { printable } from "../../../model/text.ts";
import type { ParamsOf } from "../../../protocol/contract.ts";
import type { Changes, ReviewComment } from "../../../protocol/review.ts";
import { verifyOf } from "../../../view/row.ts";
import { link, useAnswer } from "../link.ts";
import { toast } from "../overlays.tsx";
import { Button, More, Pill, Waiting } from "../parts.tsx";
import { sessionHref } from "../route.ts";
import { Body, Fold } from "../session/entries.tsx";
import { Notes } from "../session/notes.tsx";
import type { Loaded } from "../state.ts";
import { Comment, type Reviewing } from "./comments.tsx";
import { File } from "./file.tsx";

const FILES_PER_PAGE = 20;
/** The first files have the daemon to themselves for this long. */
const FIRST_LINES_MS = 300;
const VERDICTS = ["verifyPassed", "verifyFailed", "verifyTimedOut", "landingVerifyFailed"];

async function latestVerdict(id: string): Promise<LogEntry | undefined> {
  const notices = await link.call("log.notices", { id, from: Number.MAX_SAFE_INTEGER, direction: "older", limit: 100 });
  const from = notices.find((one) => one.kind === "notice" && VERDICTS.includes(one.notice.code))?.seq;
  // That list leaves the bodies out.
  return from ? (await link.call("log.page", { id, from, limit: 1 })).entries[0] : undefined;
}

/** The latest run of `verify`, with its output. */
function Verdict({ row: { id, verify } }: { row: Row }): JSX.Element | null {
  const { value: entry } = useAnswer(() => (verify ? latestVerdict(id) : undefined), [verify]);
  if (!verify) return null;
  const pill = <Pill badge={verifyOf(verify)} />;
  if (entry?.kind !== "notice" || entry.size === 0 || verify === "running")
    return <p class="panel verdict plain">{pill}</p>;
  return (
    <Fold
      key={entry.seq}
      kind="panel verdict"
      summary={
        <>
          {pill}
          <span>{webWords().review.output}</span>
        </>
      }
    >
      <p class="dim">{printable(describe(entry.notice))}</p>
      <Body id={id} entry={entry} />
    </Fold>
  );
}

/** A look at a large worktree takes long, so the latest checkpoint shows until it is done. */
function useChanges(params: ParamsOf<"review.changes">, version: unknown[]): Loaded<Changes> {
  const saved = useAnswer(() => link.call("review.changes", { ...params, saved: true }), []);
  const [isDue, setDue] = useState(false);
  useEffect(() => {
    if (!saved.value && !saved.error) return;
    const timer = setTimeout(setDue, saved.value?.files.length ? FIRST_LINES_MS : 0, true);
    return () => clearTimeout(timer);
  }, [saved]);
  const live = useAnswer(
    () => (isDue ? link.call("review.changes", params) : undefined),
    [isDue, params.range, params.limit, ...version],
  );
  return { value: live.value ?? (saved.value?.files.length ? saved.value : undefined), error: live.error };
}

export function Review({ row }: { row: Row }): JSX.Element {
  const words = webWords().review;
  const { id } = row;
  const [range, setRange] = useState<"all" | "turn">("all");
  const [query, setQuery] = useState("");
  const [shownCount, setShownCount] = useState(FILES_PER_PAGE);
  const [comments, setComments] = useState<ReviewComment[]>([]);

  const version = [row.status, row.stage, row.turns, JSON.stringify(row.diff)];
  // The first screen needs only the first files, however many there are.
  const limit = query || shownCount > FILES_PER_PAGE ? undefined : FILES_PER_PAGE + 1;
  const changes = useChanges({ id, range, limit }, version);
  const saved = useAnswer(() => link.call("review.comments", { id }), version);
  useEffect(() => setComments(saved.value ?? []), [saved.value]);

  const { from = "", to = "", files = [] } = changes.value ?? {};
  const review: Reviewing = { id, from, to, canComment: row.actions.includes("comment"), setComments };
  const matching = files.filter(({ path }) => path.toLowerCase().includes(query.toLowerCase()));
  const shown = matching.slice(0, shownCount);
  const elsewhere = changes.value ? comments.filter(({ path }) => !shown.some((file) => file.path === path)) : [];
  const send = async (): Promise<void> => {
    const { sent } = await link.call("review.send", { id });
    toast.set({ text: viewWords().sent(sent) });
    location.replace(sessionHref(id));
  };

  return (
    <>
      <div class="scroll review">
        <div class="page">
          <div class="toolbar">
            <div class="segments">
              {(["all", "turn"] as const).map((one) => (
                <button key={one} type="button" aria-pressed={one === range} onClick={() => setRange(one)}>
                  {words.range[one]}
                </button>
              ))}
            </div>
            {range === "all" && row.diff && row.diff.files > 0 && (
              <span class="dim">{viewWords().files(row.diff.files)}</span>
            )}
          </div>
          {files.length > 10 && (
            <input
              type="search"
              aria-label={words.filter}
              placeholder={words.filter}
              value={query}
              onInput={({ currentTarget }) => setQuery(currentTarget.value)}
            />
          )}
          <Notes row={row} />
          <Verdict row={row} />
          {(!changes.value || Boolean(changes.error)) && <Waiting {...changes} />}
          {changes.value && files.length === 0 && <p class="empty">{reviewWords().empty[range]}</p>}
          {elsewhere.map((comment) => (
            <Comment key={comment.id} review={review} comment={comment} quotesCode />
          ))}
          {shown.map((file) => (
            <File
              key={file.path}
              review={review}
              file={file}
              comments={comments.filter(({ path }) => path === file.path)}
            />
          ))}
          {shown.length < matching.length && (
            <More
              label={webWords().showMore}
              at={shown.length}
              onMore={() => setShownCount(shown.length + FILES_PER_PAGE)}
            />
          )}
          {review.canComment && shown.length > 0 && comments.length === 0 && <p class="hint">{words.hint}</p>}
        </div>
      </div>
      {comments.length > 0 && row.actions.includes("send") && (
        <div class="unsent">
          <div class="page">
            <span>{words.comments(comments.length)}</span>
            <Button kind="small primary" label={words.send} onPress={send} />
          </div>
        </div>
      )}
    </>
  );
}
