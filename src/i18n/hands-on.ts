import { catalogue, count } from "./language.ts";

/** What the front ends say about running, taking over and importing. */
export const handsOnWords = catalogue(
  {
    starting: "starting",
    failed: "run failed",
    output: "Output of run",
    noOutput: "run has printed nothing.",
    started: "Started. The row shows the address once it listens.",
    notListening: (id: string) => `It runs, but listens on no port yet. For its output: codiva run ${id} --follow`,
    notRunning: "Nothing of this session's listens on a port.",
    stopped: "Stopped.",

    opening: "Opening the agent's own program…",
    stopFirst: (subject: string) => `Stop ${subject}, and take it over?`,
    takeOver: "Take over",
    handedBack: (messages: number) =>
      messages > 0
        ? `Back in codiva. The log has ${count(messages, "new message")} of yours, and the files are saved.`
        : "Back in codiva.",

    looking: "Looking for conversations…",
    none: "Claude Code and Codex have no conversation in this repository.",
    which: "Continue which conversation?",
    columns: ["CONVERSATION", "AGENT", "LAST USED", "TITLE"],
    howToImport: (uncommitted: number) =>
      `To go on with one: codiva import CONVERSATION${uncommitted > 0 ? `\nAdd --with-changes for a copy of your uncommitted changes (${count(uncommitted, "file")}).` : ""}`,
    bringChanges: (files: number) => `Bring a copy of your uncommitted changes (${count(files, "file")})?`,
    checkoutStays: "Your checkout keeps them either way. Commit or drop them there before you merge the copy.",
    withChanges: "With the changes",
    withoutChanges: "Without them",
    importing: "Importing…",
  },
  {
    starting: "起動中",
    failed: "run 失敗",
    output: "run の出力",
    noOutput: "run の出力はありません。",
    started: "開始しました。待ち受けが始まると、行にアドレスが表示されます。",
    notListening: (id) =>
      `実行中ですが、まだポートで待ち受けていません。出力は codiva run ${id} --follow で見られます。`,
    notRunning: "このセッションに待ち受け中のサーバーはありません。",
    stopped: "停止しました。",

    opening: "エージェント本体を開いています…",
    stopFirst: (subject) => `${subject}を停止して、手動で引き継ぎますか？`,
    takeOver: "引き継ぐ",
    handedBack: (messages) =>
      messages > 0
        ? `codiva に戻りました。${messages} 件のメッセージをログに追加し、ファイルを保存しました。`
        : "codiva に戻りました。",

    looking: "会話を探しています…",
    none: "このリポジトリには Claude Code や Codex の会話がありません。",
    which: "どの会話をセッションとして続けますか？",
    columns: ["会話", "エージェント", "最終使用", "タイトル"],
    howToImport: (uncommitted) =>
      `続けるには: codiva import CONVERSATION${uncommitted > 0 ? `\n--with-changes を付けると、未コミットの変更 (${uncommitted} ファイル) もコピーします。` : ""}`,
    bringChanges: (files) => `未コミットの変更 (${files} ファイル) をコピーしますか？`,
    checkoutStays:
      "どちらの場合も、チェックアウトの変更は残ります。コピーをマージする前に、そちらでコミットするか破棄してください。",
    withChanges: "変更をコピーする",
    withoutChanges: "コピーしない",
    importing: "取り込んでいます…",
  },
);
