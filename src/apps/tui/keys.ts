import { appKeyWords, dialogKeyWords, inputKeyWords, listKeyWords } from "../../i18n/tui/keys.ts";
import { screenWords } from "../../i18n/tui/screens.ts";
import { compareKeyWords, logKeyWords, reviewKeyWords, searchKeyWords } from "../../i18n/tui/view-keys.ts";
import type { Settings } from "../../model/settings.ts";
import { KeyTable } from "./keymap.ts";

/** These work wherever the focus is. */
export const appKeys = new KeyTable(
  "app",
  {
    focus: ["tab"],
    mode: ["shift+tab"],
    back: ["escape"],
    interrupt: ["ctrl+c"],
    nextWaiting: ["ctrl+t"],
    next: ["ctrl+n"],
    previous: ["ctrl+p"],
    resume: ["ctrl+r"],
    resumeAll: ["ctrl+a"],
    recover: ["ctrl+f"],
    help: ["f1"],
    redraw: ["ctrl+l"],
    suspend: ["ctrl+z"],
  },
  appKeyWords,
);

export const listKeys = new KeyTable(
  "list",
  {
    up: ["up", "k"],
    down: ["down", "j"],
    pageUp: ["pageUp"],
    pageDown: ["pageDown"],
    first: ["home", "g"],
    last: ["end", "G"],
    open: ["enter", "right"],
    peek: ["space"],
    nextWaiting: ["n"],
    filter: ["f"],
    all: ["a"],
    mark: ["t"],
    diff: ["v"],
    merge: ["m"],
    land: ["L"],
    sync: ["S"],
    fixVerify: ["F"],
    verifyAll: ["V"],
    discard: ["d"],
    remove: ["x"],
    undo: ["u"],
    restore: ["R"],
    resume: ["r"],
    stop: ["s"],
    front: ["b"],
    rename: ["e"],
    pr: ["p"],
    compare: ["c"],
    run: ["w"],
    stopRun: ["W"],
    browse: ["B"],
    takeover: ["T"],
    shell: ["!"],
    edit: ["o"],
    path: ["y"],
    fold: ["z"],
    input: [],
    command: ["/"],
    help: ["?"],
    exit: ["q"],
  },
  listKeyWords,
);

export const inputKeys = new KeyTable(
  "input",
  {
    send: ["enter"],
    // The hint names the first, and many terminals send Shift+Enter as Enter.
    newline: ["ctrl+j", "shift+enter"],
    older: ["ctrl+up"],
    newer: ["ctrl+down"],
    editor: ["ctrl+g"],
    image: ["ctrl+v"],
  },
  inputKeyWords,
);

export const dialogKeys = new KeyTable(
  "dialog",
  {
    up: ["up"],
    down: ["down"],
    choose: ["enter"],
    toggle: ["space"],
    previousPart: ["left"],
    nextPart: ["right"],
    yes: ["y"],
    no: ["n"],
    pageUp: ["pageUp"],
    pageDown: ["pageDown"],
    cancel: ["escape"],
  },
  dialogKeyWords,
);

/** Keys that type or edit text work only while the log has the focus. */
export const logKeys = new KeyTable(
  "log",
  {
    pageUp: ["pageUp"],
    pageDown: ["pageDown"],
    toggle: ["ctrl+o", "enter", "space"],
    previousCall: ["shift+up", "["],
    nextCall: ["shift+down", "]"],
    up: ["up", "k"],
    down: ["down", "j"],
    oldest: ["home", "ctrl+home", "g"],
    latest: ["end", "ctrl+end", "G"],
    search: ["ctrl+f"],
  },
  logKeyWords,
);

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
    moreContext: ["+", "="],
    lessContext: ["-"],
    range: ["t"],
    split: ["s"],
    side: ["o"],
    select: ["v"],
    comment: ["c"],
    accept: ["a"],
    askReviewer: ["A"],
    deleteComment: ["x"],
    comments: ["C"],
    send: ["S"],
    copy: ["y"],
    revertHunk: ["r"],
    revertFile: ["R"],
    undo: ["u"],
    merge: ["m"],
    land: ["L"],
    edit: ["e"],
    help: ["?"],
    close: ["escape", "q"],
  },
  reviewKeyWords,
);

export type ReviewAction = (typeof reviewKeys.actions)[number];

export const compareKeys = new KeyTable(
  "compare",
  {
    next: ["right", "l"],
    previous: ["left", "h"],
    up: ["up", "k"],
    down: ["down", "j"],
    pageUp: ["pageUp"],
    pageDown: ["pageDown"],
    diff: ["enter", "d"],
    open: ["o"],
    judge: ["J"],
    pick: ["p"],
    close: ["escape", "q"],
  },
  compareKeyWords,
);

export const searchKeys = new KeyTable("search", { up: ["up"], down: ["down"], close: ["escape"] }, searchKeyWords);

/** Every table, in the order of the help and the manual. */
export const KEY_TABLES = [
  appKeys,
  listKeys,
  inputKeys,
  dialogKeys,
  logKeys,
  reviewKeys,
  compareKeys,
  searchKeys,
] as unknown as KeyTable[];

const KEY =
  /^((ctrl|alt|shift|super)\+)*(.|escape|enter|tab|space|backspace|delete|insert|home|end|pageUp|pageDown|up|down|left|right|f[1-9]|f1[0-2])$/i;

/** What is wrong with the `keys` setting. Such an entry would otherwise do nothing, unseen. */
export function keyProblems(keys: Settings["keys"]): string[] {
  const names = KEY_TABLES.flatMap(({ scope, actions }) => actions.map((action) => `${scope}.${action}`));
  return Object.entries(keys).flatMap(([name, bound]) => {
    if (!names.includes(name)) return screenWords().unknownAction(name);
    return [bound].flat().flatMap((key) => (KEY.test(key) ? [] : screenWords().unknownKey(name, key)));
  });
}
