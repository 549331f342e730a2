import { join } from "node:path";
import type { Component } from "@earendil-works/pi-tui";
import { HStack } from "@earendil-works/pi-tui/dist/components/h-stack.js";
import { describe } from "../../../i18n/describe.ts";
import { pipelineWords } from "../../../i18n/pipeline.ts";
import { reviewWords } from "../../../i18n/tui/review.ts";
import { viewWords } from "../../../i18n/view.ts";
import { printable, printableLine } from "../../../model/text.ts";
import type { ReviewComment } from "../../../protocol/review.ts";
import { shownPath } from "../../../view/results.ts";
import { saidOf } from "../../../view/row.ts";
import type { App } from "../context.ts";
import { confirm } from "../dialogs/ask.ts";
import type { Entry } from "../fleet/host.ts";
import type { Hint } from "../keymap.ts";
import type { ReviewAction } from "../keys.ts";
import { reviewKeys } from "../keys.ts";
import { clamp, cut, joinFitting, rule, widthOf, wrap } from "../lines.ts";
import { verifyText } from "../row-text.ts";
import type { Direction } from "../scroll/search-bar.ts";
import { localWorktreeOf, openEditor } from "../terminal/programs.ts";
import { theme } from "../theme.ts";
import type { Band, Screen } from "../view.ts";
import { ViewContext } from "../view-context.ts";
import { counts, cutPath } from "./file-lines.ts";
import { Review } from "./review.ts";

const MOST_COPIED = 5000;

function chosenComment({ focus, comments, commentList, diff }: Review): ReviewComment | undefined {
  if (focus === "comments") return comments.all[commentList.index];
  return diff.document.commentsAt(diff.cursor)[0] ?? diff.document.commentsAt(diff.cursor, true)[0];
}

/** Edits the comment that ends at the cursor, unless a range was chosen for a new one. */
async function writeComment(review: Review): Promise<void> {
  const { context, comments, changed, diff } = review;
  if (review.focus === "comments") {
    const comment = chosenComment(review);
    if (!comment || !changed.between) return;
    const address = { ...changed.between, path: comment.path, oldPath: null };
    const text = await comments.ask(comment.path, comment, comment);
    return text === null ? undefined : comments.save(address, comment, text, comment);
  }
  const range = diff.selection();
  if (!range || !diff.patch) return context.app.flash(reviewWords().notALine, "warning");
  const here = diff.anchor === null ? diff.document.commentsAt(diff.cursor) : [];
  const existing = here.find(({ side }) => side === range.side || !diff.document.isSplit);
  const { address } = diff.patch;
  const text = await comments.ask(address.path, existing ?? range, existing);
  if (text === null) return;
  diff.anchor = null;
  await comments.save(address, existing ?? range, text, existing);
  diff.goTo(diff.cursor);
}

async function deleteComment(review: Review): Promise<void> {
  const comment = chosenComment(review);
  if (comment) await review.comments.delete(comment);
  else review.context.app.flash(reviewWords().noCommentHere, "warning");
}

async function acceptFinding(review: Review): Promise<void> {
  const comment = chosenComment(review);
  if (comment?.author) await review.comments.accept(comment);
  else review.context.app.flash(pipelineWords().noFindingHere, "warning");
}

async function copyLines({ context, diff }: Review): Promise<void> {
  const [first, last] = diff.ends();
  if (last - first >= MOST_COPIED) return context.app.flash(reviewWords().tooManyToCopy(MOST_COPIED), "warning");
  // A jump may have skipped lines of the range, and side by side its added lines lie further on in the patch.
  const { patch } = diff;
  for (let row = first; patch && row <= last; row++) {
    if (!patch.peek(row)) await patch.fetch(row);
    const partner = patch.partnerOf(row) ?? row;
    if (!patch.peek(partner)) await patch.fetch(partner);
  }
  const range = diff.selection();
  if (range) context.app.copy(range.lines.map(({ text }) => text).join("\n"));
  else context.app.flash(reviewWords().notALine, "warning");
  diff.anchor = null;
}

/** Opens the file in the user's editor, at the cursor's line or, for a removed one, where it was. */
async function editLine(review: Review): Promise<void> {
  const { context, diff, file } = review;
  const row = context.row();
  if (!row || !file) return;
  const worktree = localWorktreeOf({ host: context.host, row });
  if (file.change === "deleted") return context.app.flash(reviewWords().deleted, "warning");
  await openEditor(context.app, join(worktree, file.path), worktree, diff.lineInFile());
  await context.link.call("workspace.refresh", { ids: [row.id] });
  await review.refresh();
}

/** What is reverted is what was on screen at the question: the daemon refuses if the file has changed since. */
async function revert(review: Review, what: "file" | "hunk"): Promise<void> {
  const { context, diff } = review;
  const { patch } = diff;
  const words = reviewWords();
  if (!patch) return;
  const hunk = what === "hunk" && review.focus === "diff" && diff.hunk >= 0 ? diff.hunk : undefined;
  const path = shownPath(patch.file.path);
  const title = hunk === undefined ? words.revertFile(path) : words.revertHunk(hunk + 1, patch.hunks.length, path);
  const undo = reviewKeys.nameOf("undo");
  if (!(await confirm(context.app, { title, body: words.revertBody(undo), yes: words.revert }))) return;
  await context.link.call("review.revert", { ...patch.address, hunk });
  diff.anchor = null;
  await review.refresh();
  context.app.flash(words.reverted(undo));
}

/** The least widths: of the terminal for the count of hunks and the file list, and of the diff for side by side. */
const ROOM = { hunkCount: 80, fileList: 100, split: 120, splitOnRequest: 50 };

/** A session's changes: the files, beside the diff of one. */
export class ReviewScreen implements Screen {
  readonly scope = "review";
  private readonly context: ViewContext;
  readonly #review: Review;
  /** Null leaves it to the width. */
  #wantsSplit: boolean | null = null;
  #diffWidth = 0;
  #isMerging = false;
  /** The list from this session on, as it stood before the merge moved it. */
  #following: Entry[] = [];

  constructor(
    app: App,
    readonly entry: Entry,
  ) {
    this.context = new ViewContext(app, entry);
    this.#review = new Review(this.context);
    this.context.onDispose(entry.host.onRows(() => this.#isMerging && this.#goOnIfLanding()));
  }

  layout(width: number, height: number): Band[] {
    const { search } = this.#review;
    const summary = this.#summary(width, height >= 30 ? 3 : height >= 14 ? 2 : 0);
    const top = [this.#heading(width), ...summary, this.#rule(width)].slice(height > 5 ? 0 : 1);
    const bottom = search.isOpen ? [search.render(width)] : [];
    return [{ lines: top }, this.#body(width, Math.max(0, height - top.length - bottom.length)), { lines: bottom }];
  }

  handleKey(data: string): boolean {
    const { search } = this.#review;
    if (search.isOpen) {
      search.handleKey(data, () => {
        search.isOpen = false;
        this.#run("nextMatch");
      });
      return true;
    }
    const action = reviewKeys.actionOf(data);
    if (action === "send" || action === "edit" || action === "land" || action === "askReviewer")
      this.context.app.letters.ifAlone(data, () => this.#run(action));
    else if (action) this.#run(action);
    return action !== undefined;
  }

  hints(): Hint[] {
    const { search, focus, diff, comments, file, changed } = this.#review;
    const send = comments.all.length > 0 && "send";
    const accept = chosenComment(this.#review)?.accepted === false && "accept";
    if (search.isOpen) return search.hints();
    if (focus === "comments") return reviewKeys.hints("open", accept, "comment", "deleteComment", send, "close");
    if (!file) return reviewKeys.hints("close", "help", send, "range");
    if (focus === "files") return reviewKeys.hints("open", "close", "seen", "search", "revertFile");
    if (diff.anchor !== null) return reviewKeys.hints("comment", "copy", "close");
    return reviewKeys.hints(
      "close",
      "help",
      this.entry.row.actions.includes("merge") && "merge",
      search.query !== "" && "nextMatch",
      accept,
      "comment",
      send,
      diff.document.commentsAt(diff.cursor, true).length > 0 && "deleteComment",
      changed.files.length > 1 && "nextFile",
      "edit",
      (diff.patch?.hunks.length ?? 0) > 1 && "nextHunk",
      "seen",
      "select",
      "search",
      "files",
      "range",
      "revertHunk",
      diff.document.isSplit ? "side" : "split",
    );
  }

  dispose(): void {
    this.context.dispose();
  }

  #run(action: ReviewAction): void {
    Promise.resolve(this.#actions()[action]())
      .catch((error) => this.context.app.fail(error))
      .then(() => this.context.render());
  }

  #actions(): Record<ReviewAction, () => unknown> {
    const { context } = this;
    const review = this.#review;
    const { diff, comments, focus } = review;
    const pane = { diff, files: review.fileList, comments: review.commentList }[focus];
    const toggleFocus = (other: Review["focus"]): void => {
      review.focus = focus === other ? "diff" : other;
    };
    return {
      up: () => pane.move(-1),
      down: () => pane.move(1),
      pageUp: () => pane.page(-1),
      pageDown: () => pane.page(1),
      top: () => pane.toEdge(-1),
      bottom: () => pane.toEdge(1),
      nextFile: () => review.stepFile(1),
      previousFile: () => review.stepFile(-1),
      nextHunk: () => review.stepHunk(1),
      previousHunk: () => review.stepHunk(-1),
      files: () => toggleFocus("files"),
      comments: () => toggleFocus("comments"),
      open: () => {
        const comment = comments.all[review.commentList.index];
        if (focus === "files") return toggleFocus("files");
        if (focus === "comments") return comment && review.openComment(comment);
        return diff.document.isFolded ? review.toggleFold() : writeComment(review);
      },
      search: () => review.search.open(),
      nextMatch: () => this.#stepMatch(1),
      previousMatch: () => this.#stepMatch(-1),
      seen: () => review.toggleSeen(),
      fold: () => review.toggleFold(),
      moreContext: () => review.stepContext(1),
      lessContext: () => review.stepContext(-1),
      range: () => review.refresh(review.changed.range === "all" ? "turn" : "all"),
      split: () => {
        if (this.#diffWidth < ROOM.splitOnRequest) context.app.flash(reviewWords().tooNarrow, "warning");
        else this.#wantsSplit = !(this.#wantsSplit ?? this.#diffWidth >= ROOM.split);
      },
      side: () => {
        diff.side = diff.side === "new" ? "old" : "new";
      },
      select: () => {
        diff.anchor = diff.anchor === null ? diff.cursor : null;
      },
      comment: () => writeComment(review),
      deleteComment: () => deleteComment(review),
      accept: () => acceptFinding(review),
      askReviewer: () => context.command("review").then(() => comments.load()),
      land: () => context.command("land"),
      send: () => comments.send(),
      copy: () => copyLines(review),
      revertHunk: () => revert(review, "hunk"),
      revertFile: () => revert(review, "file"),
      undo: () => context.command("undo").then(() => review.refresh()),
      merge: () => this.#merge(),
      edit: () => editLine(review),
      help: () => context.command("help"),
      close: () => this.#back(),
    };
  }

  async #merge(): Promise<void> {
    const { entries } = this.context.app.list.rows;
    const at = entries.indexOf(this.entry);
    this.#following = [...entries.slice(at + 1), ...entries.slice(0, Math.max(0, at))];
    this.#isMerging = true;
    await this.context.command("merge");
    // The answer may come before the row that says so.
    this.#isMerging = this.entry.row.landing !== null;
    this.#goOnIfLanding();
  }

  /** The landing goes on by itself, so the next review does not wait for it. */
  #goOnIfLanding(): void {
    const { app } = this.context;
    const { row } = this.entry;
    if (app.screen !== this || !(row.landing || row.status === "merged")) return;
    const next = this.#following.find((one) => one.row.group === "ready" && one.row.next === "merge");
    if (next || row.status === "merged") app.leave();
    if (!next) return;
    app.list.select(next);
    app.push(new ReviewScreen(app, next));
  }

  /** What the agent says it did, and what `verify` made of it. */
  #summary(width: number, most: number): string[] {
    const { row } = this.entry;
    const text = [row.verify && verifyText(row.verify), printableLine(saidOf(row))].filter(Boolean).join("  ");
    const lines = text ? wrap(text, width) : [];
    return lines.slice(0, most).map((line, at) => (at === most - 1 && lines[most] ? cut(`${line} …`, width) : line));
  }

  async #stepMatch(direction: Direction): Promise<void> {
    const { search } = this.#review;
    if (!search.query) search.open();
    else if (!(await search.step(direction))) this.context.app.flash(reviewWords().noMatch, "warning");
  }

  #back(): void {
    const review = this.#review;
    if (review.focus !== "diff") review.focus = "diff";
    else if (review.diff.anchor !== null) review.diff.anchor = null;
    else if (review.search.query) review.search.clear();
    else this.context.app.leave(this);
  }

  #heading(width: number): string {
    const words = reviewWords();
    const { changed, comments } = this.#review;
    const facts = joinFitting(
      [
        theme.accent(words.range[changed.range]),
        comments.all.length > 0 && theme.warning(words.unsent(comments.all.length, reviewKeys.nameOf("send"))),
        changed.changes && `${viewWords().files(changed.files.length)} ${counts(changed.totals)}`.trimEnd(),
        changed.totals.seen > 0 && words.seenCount(changed.totals.seen),
      ],
      width - (comments.all.length > 0 ? 12 : 24),
    );
    const title = `${words.title}: ${printableLine(this.context.row()?.title ?? "")}`;
    return `${theme.bold(cut(title, width - widthOf(facts) - 3))}${theme.dim(" · ")}${facts}`;
  }

  #rule(width: number): string {
    const { file, fileList, changed, diff, focus } = this.#review;
    if (focus === "comments") return rule(width, theme.bold(reviewWords().comments));
    if (!file) return rule(width);
    const hunks = diff.patch?.hunks.length ?? 0;
    const seen = file.seen && theme.good(`✓ ${reviewWords().seen}`);
    const hunk = width >= ROOM.hunkCount && hunks > 1 && diff.hunk >= 0 && theme.dim(`@@ ${diff.hunk + 1}/${hunks}`);
    const right = [seen, hunk, counts(file)].filter(Boolean).join(" ");
    const position = `${fileList.index + 1}/${changed.files.length}`;
    const path = cutPath(file.path, Math.max(4, width - widthOf(right) - position.length - 8));
    return rule(width, `${theme.dim(position)} ${theme.bold(path)}`, right);
  }

  #body(width: number, height: number): Band {
    const review = this.#review;
    const { changed, comments, diff, fileList, commentList, focus } = review;
    const words = reviewWords();
    const message = (text: string): Band => ({ lines: wrap(printable(text), width).slice(0, height), height });
    commentList.hasFocus = true;
    fileList.hasFocus = focus === "files";
    diff.hasFocus = focus === "diff";
    if (focus === "comments") {
      if (comments.all.length === 0) return message(words.noComments(reviewKeys.nameOf("comment")));
      return { component: commentList.scroll, height };
    }
    if (changed.problem) return message(describe(changed.problem));
    if (!review.file) return message(changed.changes ? words.empty[changed.range] : words.reading);
    const listWidth = width < ROOM.fileList ? 0 : clamp(Math.floor(width / 4), 24, 44);
    if (!listWidth && focus === "files") return { component: fileList.scroll, height };
    this.#diffWidth = listWidth ? width - listWidth - 1 : width;
    const hasTwoSides = review.file.change !== "added" && review.file.change !== "deleted";
    const needed = this.#wantsSplit ? ROOM.splitOnRequest : ROOM.split;
    diff.setSplit(hasTwoSides && this.#wantsSplit !== false && this.#diffWidth >= needed);
    diff.layOut(this.#diffWidth, height);
    if (!listWidth) return { component: diff.scroll, height };
    const border: Component = { render: () => Array(height).fill(theme.dim("│")), invalidate: () => {} };
    const columns = [
      { component: fileList.scroll, basis: listWidth },
      { component: border, basis: 1 },
      { component: diff.scroll, basis: this.#diffWidth },
    ];
    return { component: new HStack(columns), height };
  }
}
