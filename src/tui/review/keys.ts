import { reviewKeyWords } from "../../i18n/tui/view-keys.ts";
import { KeyTable } from "../keymap.ts";

export const reviewKeys = new KeyTable(
  "review",
  {
    up: ["up", "k"],
    down: ["down", "j"],
    pageUp: ["pageUp", "ctrl+u"],
    pageDown: ["pageDown", "ctrl+d"],
    top: ["home", "g"],
    bottom: ["end", "G"],
    nextFile: ["right", "l"],
    previousFile: ["left", "h"],
    nextHunk: ["]"],
    previousHunk: ["["],
    files: ["f"],
    open: ["enter"],
    search: ["/", "ctrl+f"],
    nextMatch: ["n"],
    previousMatch: ["N"],
    seen: ["space"],
    fold: ["z"],
    range: ["t"],
    split: ["s"],
    side: ["o"],
    select: ["v"],
    comment: ["c"],
    deleteComment: ["x"],
    comments: ["C"],
    send: ["S"],
    copy: ["y"],
    revertHunk: ["r"],
    revertFile: ["R"],
    undo: ["u"],
    merge: ["m"],
    help: ["?"],
    close: ["escape", "q"],
  },
  reviewKeyWords,
);

export type ReviewAction = (typeof reviewKeys.actions)[number];
