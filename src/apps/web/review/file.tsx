import { Fragment, type JSX } from "preact";
import { useState } from "preact/hooks";
import { reviewWords } from "../../../i18n/tui/review.ts";
import { webWords } from "../../../i18n/web/app.ts";
import { clip, withControlsShown } from "../../../model/text.ts";
import type { ChangedFile, DiffLine, FilePatch, ReviewComment } from "../../../protocol/review.ts";
import { fileFacts } from "../../../view/files.ts";
import { type LineRange, shownPath } from "../../../view/results.ts";
import { Icon } from "../icons.tsx";
import { link, useAnswer } from "../link.ts";
import { Button, Counts, More, useNear, Waiting } from "../parts.tsx";
import { Code } from "../session/markup.tsx";
import { useStored } from "../state.ts";
import { Comment, type Draft, Editor, type Reviewing } from "./comments.tsx";

const LINES_PER_PAGE = 200;
const LONGEST_LINE = 2000;
const SIGNS = { added: "+", removed: "−", context: " " };

interface Props {
  review: Reviewing;
  file: ChangedFile;
  comments: ReviewComment[];
}

const numberOn = (side: LineRange["side"], line: DiffLine): number =>
  (side === "old" ? line.oldLine : line.newLine) ?? -1;
const endsAt = (range: LineRange, line: DiffLine): boolean => numberOn(range.side, line) === range.endLine;
const covers = ({ side, startLine, endLine }: LineRange, line: DiffLine): boolean =>
  numberOn(side, line) >= startLine && numberOn(side, line) <= endLine;

/** A tap starts a comment on that line, or stretches the one that is being written to reach it. */
function draftAfterTap(draft: Draft | null, line: DiffLine): Draft | null {
  const at = draft ? numberOn(draft.side, line) : -1;
  if (draft?.text === "" && draft.startLine === at && draft.endLine === at) return null;
  if (draft && at > 0) return at < draft.startLine ? { ...draft, startLine: at } : { ...draft, endLine: at };
  const side = line.kind === "removed" ? "old" : "new";
  return { text: "", ...draft, side, startLine: numberOn(side, line), endLine: numberOn(side, line) };
}

/** Where as many lines came as went, the index of each one's counterpart. */
function pairsOf(pages: FilePatch[]): Map<number, number> {
  const pairs = new Map<number, number>();
  for (const { removedAt, removed, addedAt, added } of pages.flatMap(({ runs }) => runs))
    for (let step = 0; removed === added && step < Math.min(added, pages.length * LINES_PER_PAGE); step++)
      pairs.set(removedAt + step, addedAt + step).set(addedAt + step, removedAt + step);
  return pairs;
}

/** A file is one stop for the Tab key, and the arrow keys move between its lines. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const target = event.currentTarget as HTMLElement;
  const all = [...(target.closest(".patch")?.querySelectorAll<HTMLElement>(".number") ?? [])];
  if (!step) return;
  event.preventDefault();
  all[all.indexOf(target) + step]?.focus();
}

function Line(props: {
  line: DiffLine;
  other?: DiffLine;
  path: string;
  isChosen: boolean;
  isFirst: boolean;
  onTap?(): void;
}): JSX.Element {
  const { line, onTap } = props;
  if (line.kind === "hunk") return <div class="row hunk">{withControlsShown(clip(line.text, 200))}</div>;
  if (line.kind === "no_newline") return <div class="row hunk">{reviewWords().noNewline}</div>;
  const number = line.newLine ?? line.oldLine ?? 0;
  const over = line.text.length - LONGEST_LINE;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/noStaticElementInteractions: the number is the button, and the row is a larger target for it
    <div
      class={`row ${line.kind} ${props.isChosen ? "chosen" : ""}`}
      onClick={() => getSelection()?.isCollapsed !== false && onTap?.()}
    >
      <button
        type="button"
        class="number"
        tabIndex={props.isFirst ? 0 : -1}
        disabled={!onTap}
        aria-label={webWords().review.line(number, line.kind)}
        onKeyDown={moveFocus}
      >
        {number}
      </button>
      <span class="sign" aria-hidden="true">
        {SIGNS[line.kind]}
      </span>
      <Code
        path={props.path}
        other={props.other && withControlsShown(clip(props.other.text, LONGEST_LINE))}
        text={withControlsShown(clip(line.text, LONGEST_LINE)) + (over > 0 ? reviewWords().moreCharacters(over) : "")}
      />
    </div>
  );
}

function Patch({ review, file, comments }: Props): JSX.Element {
  const { id, from, to } = review;
  const { path, oldPath } = file;
  const [draft, setDraft] = useStored<Draft>(`comment ${id} ${path}`);
  const [isNear, setNear] = useState(false);
  const [pages, setPages] = useState(1);
  const near = useNear<HTMLDivElement>(() => setNear(true));
  const [read] = useState(() => new Map<string, Promise<FilePatch>>());
  const pageAt = (page: number): Promise<FilePatch> => {
    const key = `${file.oldBlob} ${file.newBlob} ${page}`;
    const span = { id, from, to, path, oldPath, offset: page * LINES_PER_PAGE, limit: LINES_PER_PAGE };
    const answer = read.get(key) ?? link.call("review.file", span);
    read.set(key, answer);
    answer.catch(() => read.delete(key));
    return answer;
  };
  const patch = useAnswer(
    () => (isNear ? Promise.all(Array.from({ length: pages }, (_, page) => pageAt(page))) : undefined),
    [isNear, pages, file.oldBlob, file.newBlob],
  );
  const lines = patch.value?.flatMap((page) => page.lines) ?? [];
  const pairs = pairsOf(patch.value ?? []);
  const isShown = (range: LineRange): boolean => lines.some((line) => endsAt(range, line));

  const edit = (next: Draft | null): void => {
    // The editor is about to go, and the keyboard's place would go with it.
    if (!next) near.current?.querySelector<HTMLElement>(".chosen .number")?.focus({ preventScroll: true });
    setDraft(next);
  };
  const editor = draft && <Editor review={review} file={file} draft={draft} setDraft={edit} />;
  const commentOf = (comment: ReviewComment): JSX.Element | false => {
    const { side, startLine, endLine, text } = comment;
    const rewrite = (): void => setDraft({ side, startLine, endLine, text, comment: comment.id });
    return (
      comment.id !== draft?.comment && (
        <Comment
          key={comment.id}
          review={review}
          comment={comment}
          quotesCode={!isShown(comment)}
          onEdit={draft ? undefined : rewrite}
        />
      )
    );
  };
  return (
    <div class="patch" ref={near}>
      {!patch.value && (
        // It takes about the room that its lines will, so that the files below it are not taken to be in view.
        <div
          style={patch.error ? {} : { minHeight: `${Math.min(file.added + file.removed, LINES_PER_PAGE) * 1.5}rem` }}
        >
          <Waiting {...patch} />
        </div>
      )}
      {patch.value && comments.filter((comment) => !isShown(comment)).map(commentOf)}
      {patch.value && draft && !isShown(draft) && editor}
      {lines.map((line, index) => (
        <Fragment key={index}>
          <Line
            line={line}
            other={lines[pairs.get(index) ?? -1]}
            path={path}
            isFirst={index === 1}
            isChosen={draft !== null && covers(draft, line)}
            onTap={review.canComment ? () => setDraft(draftAfterTap(draft, line)) : undefined}
          />
          {comments.filter((comment) => endsAt(comment, line)).map(commentOf)}
          {draft && endsAt(draft, line) && editor}
        </Fragment>
      ))}
      {lines.length < (patch.value?.[0]?.total ?? 0) && (
        <More
          label={webWords().showMore}
          at={lines.length}
          onMore={() => setPages(lines.length / LINES_PER_PAGE + 1)}
        />
      )}
    </div>
  );
}

export function File({ review, file, comments }: Props): JSX.Element {
  const words = webWords().review;
  const [marked, setMarked] = useState<{ blob: string; seen: boolean }>();
  const [opened, setOpened] = useState<boolean>();
  const seen = marked?.blob === file.newBlob ? marked.seen : file.seen;
  const isOpen = opened ?? (comments.length > 0 || !(seen || file.generated));
  const path = shownPath(file.path);
  const nameAt = path.lastIndexOf("/") + 1;
  const facts = fileFacts(file).join(" · ");
  const toggleSeen = async (): Promise<void> => {
    await link.call("review.markSeen", { id: review.id, path: file.path, blob: file.newBlob, seen: !seen });
    setMarked({ blob: file.newBlob, seen: !seen });
    setOpened(undefined);
  };
  return (
    <section class="file" aria-label={path}>
      <header>
        <button type="button" class="name" aria-expanded={isOpen} onClick={() => setOpened(!isOpen)}>
          <Icon name="chevron" />
          <span>
            <span class="dim">{path.slice(0, nameAt)}</span>
            <strong>{path.slice(nameAt)}</strong>
            {facts && <small>{facts}</small>}
          </span>
          <Counts {...file} />
        </button>
        <Button
          icon="check"
          kind={seen ? "seen" : ""}
          label={seen ? words.markUnseen : words.markSeen}
          onPress={toggleSeen}
        />
      </header>
      {isOpen && <Patch review={review} file={file} comments={comments} />}
    </section>
  );
}
