import type { JSX } from "preact";
import { reviewWords } from "../../../i18n/tui/review.ts";
import { webWords } from "../../../i18n/web/app.ts";
import { printable, withControlsShown } from "../../../model/text.ts";
import type { ReviewComment } from "../../../protocol/review.ts";
import { commentPlaceOf, findingMarkOf, type LineRange } from "../../../view/results.ts";
import { TextBox } from "../composer.tsx";
import { link } from "../link.ts";
import { Button, Pill, useJob } from "../parts.tsx";
import { Markdown } from "../session/markup.tsx";

/** A comment that is being written. With `comment`, it rewrites that one. */
export interface Draft extends LineRange {
  text: string;
  comment?: string;
}

/** What the parts of one review share. */
export interface Reviewing {
  id: string;
  from: string;
  to: string;
  canComment: boolean;
  setComments(comments: ReviewComment[]): void;
}

interface CommentProps {
  review: Reviewing;
  comment: ReviewComment;
  /** Set where its lines are not shown above it. */
  quotesCode?: boolean;
  onEdit?(): void;
}

export function Comment({ review: { id, setComments }, comment, quotesCode, onEdit }: CommentProps): JSX.Element {
  const words = webWords().review;
  const change = (method: "review.accept" | "review.deleteComment") => async (): Promise<void> =>
    setComments(await link.call(method, { id, comment: comment.id }));
  return (
    <article class="comment">
      <p class="facts">
        <Pill badge={comment.author ? findingMarkOf(comment) : { text: webWords().session.you, tone: "accent" }} />
        <span class="where">{commentPlaceOf(comment.path, comment)}</span>
      </p>
      {quotesCode && <pre class="output">{withControlsShown(comment.code)}</pre>}
      {comment.author ? <Markdown text={comment.text} /> : <pre class="said">{printable(comment.text)}</pre>}
      <div class="buttons">
        {comment.author && !comment.accepted && (
          <Button kind="small" label={words.accept} onPress={change("review.accept")} />
        )}
        {onEdit && <Button kind="small quiet" label={words.edit} onPress={onEdit} />}
        <Button
          kind="small quiet"
          label={comment.author ? words.drop : reviewWords().delete}
          onPress={change("review.deleteComment")}
        />
      </div>
    </article>
  );
}

interface EditorProps {
  review: Reviewing;
  file: { path: string; oldPath: string | null };
  draft: Draft;
  setDraft(draft: Draft | null): void;
}

export function Editor({ review, file: { path, oldPath }, draft, setDraft }: EditorProps): JSX.Element {
  const words = webWords();
  const { id, from, to } = review;
  const [, run] = useJob();
  const save = async (): Promise<void> => {
    review.setComments(await link.call("review.comment", { id, from, to, path, oldPath, ...draft }));
    setDraft(null);
  };
  return (
    <div class="comment editing">
      <p class="dim">
        {reviewWords().commentOn(commentPlaceOf(path, draft))} · {words.review.extend}
      </p>
      <TextBox
        rows={2}
        takesFocus={draft.text === "" || draft.comment !== undefined}
        label={reviewWords().commentPlaceholder}
        value={draft.text}
        onInput={(text) => setDraft({ ...draft, text })}
        onSubmit={() => draft.text.trim() && run(save)}
      />
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the text keeps the focus, or the page would move under the finger */}
      <div class="buttons" onMouseDown={(event) => event.preventDefault()}>
        <Button kind="small primary" label={words.review.save} disabled={!draft.text.trim()} onPress={save} />
        <Button kind="small quiet" label={words.cancel} onPress={() => setDraft(null)} />
      </div>
    </div>
  );
}
