import { keyWords } from "./keys.ts";

export const logKeyWords = keyWords(["Log", "ログ"], {
  pageUp: ["scroll", "Scroll up a page", "スクロール", "1 ページ上へ"],
  pageDown: ["scroll", "Scroll down a page", "スクロール", "1 ページ下へ"],
  toggle: [
    "expand",
    "Expand or fold the chosen tool call, else the last one in view",
    "展開",
    "選択中 (なければ画面内で最後) のツール呼び出しを展開、または折りたたむ",
  ],
  previousCall: ["choose call", "Choose the previous tool call", "呼び出し選択", "前のツール呼び出しを選ぶ"],
  nextCall: ["next call", "Choose the next tool call", "次の呼び出し", "次のツール呼び出しを選ぶ"],
  up: ["scroll", "Scroll up a line", "スクロール", "1 行上へ"],
  down: ["scroll", "Scroll down a line", "スクロール", "1 行下へ"],
  oldest: ["oldest", "Go to the start", "先頭", "先頭へ移動"],
  latest: ["latest", "Go to the latest, and follow it", "最新", "最新へ移動して追従"],
  search: ["search", "Search all history", "検索", "履歴全体を検索"],
});

export const searchKeyWords = keyWords(["Search in a log or a diff", "ログと差分の検索"], {
  up: ["previous", "Go to the match above", "前へ", "上の一致へ移動"],
  down: ["next", "Go to the match below", "次へ", "下の一致へ移動"],
  close: ["close", "Close the search", "閉じる", "検索を閉じる"],
});

export const reviewKeyWords = keyWords(["Review", "レビュー"], {
  up: ["up", "Move up", "上", "上へ移動"],
  down: ["down", "Move down", "下", "下へ移動"],
  pageUp: ["page up", "Move up a page", "前ページ", "1 ページ上へ"],
  pageDown: ["page down", "Move down a page", "次ページ", "1 ページ下へ"],
  top: ["top", "Go to the top", "先頭", "先頭へ移動"],
  bottom: ["bottom", "Go to the bottom", "末尾", "末尾へ移動"],
  nextFile: ["file", "Next file", "ファイル", "次のファイル"],
  previousFile: ["previous file", "Previous file", "前のファイル", "前のファイル"],
  nextHunk: ["hunk", "Next hunk, on into the next file", "ハンク", "次のハンク (次のファイルへも進む)"],
  previousHunk: ["previous hunk", "Previous hunk", "前のハンク", "前のハンク"],
  files: ["files", "Move the keys to the file list, or back", "一覧", "ファイル一覧と差分の間を移動"],
  open: [
    "open",
    "Open the chosen file or comment; on a line, comment",
    "開く",
    "選んだファイルやコメントを開く。行の上ではコメント",
  ],
  search: [
    "search",
    "Search the whole diff; in the file list, the paths",
    "検索",
    "差分全体を検索。ファイル一覧ではパスを検索",
  ],
  nextMatch: ["next match", "Next match", "次の一致", "次の一致"],
  previousMatch: ["previous match", "Previous match", "前の一致", "前の一致"],
  seen: [
    "seen",
    "Mark the file as seen and go to the next unseen, or clear the mark",
    "確認済み",
    "確認済みにして次の未確認へ。確認済みなら解除",
  ],
  fold: ["fold", "Fold or show the file", "折りたたみ", "ファイルを折りたたむ、または表示"],
  range: [
    "range",
    "Switch between everything since the base and the last turn",
    "範囲",
    "ベース以降と直前のターンを切り替え",
  ],
  split: ["side by side", "Switch between unified and side by side", "左右表示", "統合表示と左右表示を切り替え"],
  side: ["other side", "Side by side, move to the other side", "反対側", "左右表示で反対側へ移動"],
  select: ["select", "Start or drop a range of lines", "範囲選択", "行の範囲選択を開始、または解除"],
  comment: [
    "comment",
    "Comment on the line or range, or edit its comment",
    "コメント",
    "行や範囲にコメント、またはそのコメントを編集",
  ],
  deleteComment: ["delete", "Delete the comment", "削除", "コメントを削除"],
  comments: ["comments", "List the comments", "コメント一覧", "コメントの一覧"],
  send: ["send", "Send the comments to the agent", "送信", "コメントをエージェントに送信"],
  copy: ["copy", "Copy the line or range", "コピー", "行や範囲をコピー"],
  revertHunk: ["revert", "Revert the hunk", "戻す", "ハンクを元に戻す"],
  revertFile: ["revert file", "Revert the file", "ファイルを戻す", "ファイルを元に戻す"],
  undo: ["undo", "Undo, as /undo does", "取り消し", "/undo と同じ取り消し"],
  merge: ["merge", "Merge the session", "マージ", "セッションをマージ"],
  help: ["help", "Show keys and commands", "ヘルプ", "キーとコマンドを表示"],
  close: ["back", "Drop the range or the search, else go back", "戻る", "範囲選択や検索を解除。なければ戻る"],
});

export const compareKeyWords = keyWords(["Race", "レース"], {
  next: ["choose", "Next agent", "選択", "次のエージェント"],
  previous: ["previous", "Previous agent", "前", "前のエージェント"],
  up: ["scroll", "Scroll up", "スクロール", "上へスクロール"],
  down: ["scroll", "Scroll down", "スクロール", "下へスクロール"],
  pageUp: ["page up", "Scroll up a page", "前ページ", "1 ページ上へ"],
  pageDown: ["page down", "Scroll down a page", "次ページ", "1 ページ下へ"],
  diff: ["diff", "Read this agent's diff", "差分", "このエージェントの差分を読む"],
  open: ["log", "Open this agent's session", "ログ", "このエージェントのセッションを開く"],
  pick: ["pick", "Keep this one and discard the rest", "採用", "これを残して他を破棄"],
  close: ["back", "Go back", "戻る", "戻る"],
});
