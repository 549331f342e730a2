import { cliOrApp, command, nameEn, nameJa } from "../audience.ts";
import { formatTime } from "../labels.ts";
import { catalogue, count } from "../language.ts";

export const sessionsNotices = catalogue(
  {
    unexpected: (p: { message: string }) => `Unexpected error: ${p.message}`,
    diskFull: (p: { message: string }) => `The disk is full (${p.message}). Free some space and try again.`,
    notWritable: (p: { message: string }) => `Cannot write: ${p.message}. Check the folder's permissions.`,
    programMissing: (p: { program: string }) => `${p.program} was not found. Install it, or add its folder to PATH.`,
    folderMissing: (p: { path: string }) => `The folder ${p.path} does not exist. Was it moved or deleted?`,
    programTimedOut: (p: { program: string; seconds: number }) =>
      `${p.program} did not finish within ${p.seconds} s, and was stopped.`,
    lineTooLong: (p: { megabytes: number }) => `A message was longer than the limit of ${p.megabytes} MB.`,
    sessionBusy: (p: { id: string }) =>
      `Session ${nameEn(p.id)} is busy. Wait for it, or stop it with: ${command("stop", p.id)}`,
    sessionArchived: (p: { id: string }) =>
      `Session ${nameEn(p.id)} is merged or discarded. Bring it back with: ${command("restore", p.id)}`,
    noSuchSession: (p: { reference: string }) => `No session matches "${p.reference}". List them with: codiva ls --all`,
    ambiguousSession: (p: { reference: string; candidates: string[] }) =>
      `"${p.reference}" matches several sessions: ${p.candidates.join(", ")}. Give more of it.`,
    sessionLanding: (p: { id: string }) => `Session ${nameEn(p.id)} is being merged. Wait until that has ended.`,
    notQueued: (p: { id: string }) => `Session ${nameEn(p.id)} is not in the queue.`,
    emptyMessage: () => "The text is empty.",
    emptyTitle: () => "The title is empty.",
    messageTooLong: (p: { megabytes: number }) =>
      `The message is over the limit of ${p.megabytes} MB. Put the text into a file and name the file.`,
    imagesOverLimit: (p: { count: number; megabytes: number }) =>
      `A message takes at most ${p.count} images, each of at most ${p.megabytes} MB.`,
    imagesNotTaken: (p: { agent: string }) => `${p.agent} does not take images, so it got only the text.`,
    requestTooLarge: (p: { megabytes: number }) => `A request over the limit of ${p.megabytes} MB was denied.`,
    nothingToResume: (p: { id: string }) =>
      `Session ${nameEn(p.id)} was not cut short, so there is nothing to resume. Send it a message${cliOrApp(` with: codiva send ${p.id} TEXT`, ".")}`,
    nothingPending: (p: { id: string }) =>
      `Session ${nameEn(p.id)} is not waiting on a request.${cliOrApp(` See: codiva show ${p.id}`, "")}`,
    requestChanged: (p: { id: string; expected: string; now: string }) =>
      cliOrApp(
        `Request ${p.expected} is no longer first; ${p.now} is. Read it with: codiva show ${p.id}`,
        "That request was settled elsewhere, so your answer was not sent.",
      ),
    pendingIsQuestion: (p: { id: string }) => `That is a question. Answer it with: codiva answer ${p.id} TEXT`,
    pendingIsPermission: (p: { id: string }) =>
      `That is a permission request. Use: codiva allow ${p.id}, or codiva deny ${p.id}`,
    answerCount: (p: { parts: number; given: number }) =>
      `The question has ${count(p.parts, "part")}, and got ${count(p.given, "answer")}. Give one for each part, in quotes.`,
    requestAllowed: (p: { request: string }) => `Allowed: ${p.request}`,
    requestAllowedAlways: (p: { request: string }) => `Allowed from now on: ${p.request}`,
    requestDenied: (p: { request: string; reason: string }) => `Denied: ${p.request}${p.reason && ` (${p.reason})`}`,
    questionAnswered: (p: { answers: string[] }) => `Answered: ${p.answers.join("; ")}`,
    queuedMessageSent: () => "The queued message goes to the agent now.",
    steerQueued: (p: { agent: string }) => `${p.agent} could not take the message in mid-turn, so it is queued.`,
    turnInterrupted: () => "Interrupted.",
    turnNotSaved: () => "This turn has no checkpoint. Its files are still in the worktree.",
    retrying: (p: { attempt: number; message: string }) => `Retrying (attempt ${p.attempt}): ${p.message}`,
    stoppedByLogin: (p: { agent: string; message: string }) =>
      `${p.agent} is not signed in (${p.message}). Sign in with: ${command("login")} ${p.agent}`,
    stoppedByLimit: (p: { agent: string; message: string }) => `${p.agent} has reached a usage limit: ${p.message}`,
    stoppedByConnection: (p: { agent: string; message: string }) => `${p.agent} lost its service: ${p.message}`,
    stoppedByFault: (p: { agent: string; message: string }) => `${p.agent} failed: ${p.message}`,
    agentExited: (p: { agent: string; message: string }) =>
      `${p.agent} ended in mid-turn${p.message ? `: ${p.message}` : "."}`,
    agentDidNotStart: (p: { agent: string; seconds: number }) =>
      `${p.agent} did not start within ${p.seconds} s. Check it with: codiva doctor`,
    daemonEnded: () => "The daemon ended during this turn, and the agent with it.",
    budgetUsedUp: (p: { budget: number }) =>
      `This session has used its budget of $${p.budget}. Raise maxBudgetUsd to go on.`,
    budgetNotEnforced: (p: { agent: string }) =>
      `${p.agent} cannot enforce maxBudgetUsd, so this session has no spending limit.`,
    effortNotTaken: (p: { agent: string }) => `${p.agent} has no effort setting, so it runs at its own.`,
    sandboxMissingHere: (p: { agent: string }) =>
      `The sandbox of ${p.agent} cannot run here, so commands ask first. On Linux, install bubblewrap; codiva doctor says more.`,
    needsSandbox: (p: { code: string }) =>
      `${p.code} could run an agent's files, and no sandbox works here (codiva doctor names the cure). To go on without one: codiva config set withoutSandbox scripts (add --repo for this repository only)`,
    hookCannotBeConfined: (p: { agent: string; source: string }) =>
      `${p.agent} would start a program in ${p.source} outside the sandbox, where it could run the agent's files. To allow that: codiva config set withoutSandbox scripts (add --repo for this repository only)`,
    agentHasNoSandbox: (p: { agent: string }) => `${p.agent} has no sandbox, so commands ask first.`,
    switchTargetMissing: (p: { agent: string; install: string }) =>
      `${p.agent} is not installed.${p.install && ` Install it with: ${p.install}`}`,
    waitingForClient: () => "Waiting for codiva to be run in this repository, to take its environment.",
    waitingForUpgrade: () => "codiva was upgraded. This starts on the new version, once the running turns have ended.",
    waitingForSession: (p: { after: string }) => `Waiting for ${nameEn(p.after)} to be merged.`,
    dependencyLost: (p: { id: string; after: string }) =>
      `${nameEn(p.after)}, which this task waited for, was discarded. Start it anyway with: ${command("resume", p.id)}`,
    limitWaiting: (p: { at: number }) => `Resumes by itself at ${formatTime(p.at)}, when the limit resets.`,
    limitResuming: (p: { tries: number; of: number }) =>
      `The limit has reset, so the session resumes (try ${p.tries} of ${p.of}).`,
    limitHandover: (p: { agent: string }) => `Handing the task to ${p.agent}, as onRateLimit says.`,
    limitResetUnknown: () => "The agent did not say when the limit resets, so the session waits for you.",
    limitTriesUsed: (p: { tries: number }) => `onRateLimit has had its ${p.tries} tries, so the session waits for you.`,
    forkedFrom: (p: { id: string; turn: number }) => `Forked from turn ${p.turn} of ${nameEn(p.id)}.`,
    noTurnToFork: (p: { id: string; turn: number }) =>
      `Session ${nameEn(p.id)} has no checkpoint ${p.turn}. List them with: ${cliOrApp(`codiva checkpoints ${p.id}`, "/fork")}`,
    notInRace: (p: { id: string }) => `Session ${nameEn(p.id)} is not in a race. Start one with: ${command("race")}`,
    raceSize: (p: { most: number }) => `A race takes 2 to ${p.most} agents, such as claude,codex.`,
    databaseTooNew: (p: { path: string; version: number; known: number }) =>
      `${p.path} was written by a newer codiva (schema ${p.version}; this one knows ${p.known}), and was left untouched. Install the newer version.`,
    folderNotOwn: (p: { path: string }) =>
      `${p.path} is not a folder of your own, so the daemon cannot keep it private. Remove it, or set CODIVA_HOME.`,
    daemonSpeaksOtherProtocol: (p: { daemon: string; client: string }) =>
      `The daemon (codiva ${p.daemon}) cannot speak to this client (codiva ${p.client}). Use the same version on both sides; an old daemon hands over when its turns end, or at once with: codiva daemon stop`,
    daemonStopping: () => "The daemon is stopping. Try again in a moment.",
    unknownMethod: (p: { method: string }) => `The daemon has no method ${p.method}.`,
    badParameters: (p: { method: string; fields: string[] }) =>
      `Bad parameters for ${p.method}: ${p.fields.join(", ")}`,
    sandboxedCaller: () =>
      "This command was started from inside an agent's sandbox, and only you may do that. Run it from your own terminal.",
  },
  {
    unexpected: (p) => `予期しないエラー: ${p.message}`,
    diskFull: (p) => `ディスクが満杯です (${p.message})。空きを作ってからやり直してください。`,
    notWritable: (p) => `書き込めません: ${p.message}。フォルダの権限を確認してください。`,
    programMissing: (p) => `${p.program} が見つかりません。インストールするか、PATH に追加してください。`,
    folderMissing: (p) => `フォルダ ${p.path} がありません。移動または削除されていませんか。`,
    programTimedOut: (p) => `${p.program} が ${p.seconds} 秒以内に終わらなかったため停止しました。`,
    lineTooLong: (p) => `メッセージが上限の ${p.megabytes} MB を超えました。`,
    sessionBusy: (p) => `${nameJa(p.id)}は作業中です。終了を待つか、${command("stop", p.id)} で止めてください。`,
    sessionArchived: (p) => `${nameJa(p.id)}はマージまたは破棄済みです。${command("restore", p.id)} で戻せます。`,
    noSuchSession: (p) => `「${p.reference}」に一致するセッションがありません。codiva ls --all で確認できます。`,
    ambiguousSession: (p) =>
      `「${p.reference}」は複数のセッションに一致します: ${p.candidates.join(", ")}。もう少し長く指定してください。`,
    sessionLanding: (p) => `${nameJa(p.id)}はマージ中です。終わるまで待ってください。`,
    notQueued: (p) => `${nameJa(p.id)}は順番待ちではありません。`,
    emptyMessage: () => "テキストが空です。",
    emptyTitle: () => "タイトルが空です。",
    messageTooLong: (p) =>
      `メッセージが上限の ${p.megabytes} MB を超えています。ファイルに保存し、そのファイルを指定してください。`,
    imagesOverLimit: (p) => `1 つのメッセージに添付できる画像は ${p.count} 枚まで、各 ${p.megabytes} MB までです。`,
    imagesNotTaken: (p) => `${p.agent} は画像を受け取れないため、テキストだけを送りました。`,
    requestTooLarge: (p) => `上限の ${p.megabytes} MB を超える要求を拒否しました。`,
    nothingToResume: (p) =>
      `${nameJa(p.id)}は中断していないため再開できません。${cliOrApp(`codiva send ${p.id} TEXT で`, "続きは")}メッセージを送ってください。`,
    nothingPending: (p) =>
      `${nameJa(p.id)}に応答待ちの要求はありません。${cliOrApp(`codiva show ${p.id} で確認してください。`, "")}`,
    requestChanged: (p) =>
      cliOrApp(
        `先頭の要求は ${p.expected} ではなく ${p.now} です。codiva show ${p.id} で確認してください。`,
        "その要求はすでに処理されているため、回答は送っていません。",
      ),
    pendingIsQuestion: (p) => `これは質問です。codiva answer ${p.id} TEXT で回答してください。`,
    pendingIsPermission: (p) =>
      `これは許可の要求です。codiva allow ${p.id} または codiva deny ${p.id} を使ってください。`,
    answerCount: (p) =>
      `質問は ${p.parts} 問ですが、回答は ${p.given} 件でした。1 問につき 1 件を引用符で囲んで指定してください。`,
    requestAllowed: (p) => `許可しました: ${p.request}`,
    requestAllowedAlways: (p) => `今後も許可します: ${p.request}`,
    requestDenied: (p) => `拒否しました: ${p.request}${p.reason && ` (${p.reason})`}`,
    questionAnswered: (p) => `回答しました: ${p.answers.join("; ")}`,
    queuedMessageSent: () => "待機していたメッセージを送ります。",
    steerQueued: (p) => `${p.agent} はターンの途中でメッセージを受け取れなかったため、順番待ちにしました。`,
    turnInterrupted: () => "中断しました。",
    turnNotSaved: () => "このターンのチェックポイントを作れませんでした。ファイルはワークツリーに残っています。",
    retrying: (p) => `再試行中 (${p.attempt} 回目): ${p.message}`,
    stoppedByLogin: (p) =>
      `${p.agent} にログインしていません (${p.message})。${command("login")} ${p.agent} でログインしてください。`,
    stoppedByLimit: (p) => `${p.agent} が利用制限に達しました: ${p.message}`,
    stoppedByConnection: (p) => `${p.agent} がサービスに接続できません: ${p.message}`,
    stoppedByFault: (p) => `${p.agent} が失敗しました: ${p.message}`,
    agentExited: (p) => `${p.agent} がターンの途中で終了しました${p.message ? `: ${p.message}` : "。"}`,
    agentDidNotStart: (p) =>
      `${p.agent} が ${p.seconds} 秒以内に起動しませんでした。codiva doctor で確認してください。`,
    daemonEnded: () => "ターンの途中でデーモンが終了し、エージェントも停止しました。",
    budgetUsedUp: (p) =>
      `このセッションは予算 $${p.budget} を使い切りました。続けるには maxBudgetUsd を上げてください。`,
    budgetNotEnforced: (p) =>
      `${p.agent} は maxBudgetUsd を適用できないため、このセッションには支出の上限がありません。`,
    effortNotTaken: (p) => `${p.agent} には effort の設定がないため、既定のまま実行します。`,
    sandboxMissingHere: (p) =>
      `この環境では ${p.agent} のサンドボックスが使えないため、コマンドは実行前に確認します。Linux では bubblewrap を入れてください (詳細は codiva doctor)。`,
    needsSandbox: (p) =>
      `${p.code} はエージェントのファイルを実行する可能性がありますが、この環境ではサンドボックスが使えません (対処は codiva doctor)。サンドボックスなしで続けるには: codiva config set withoutSandbox scripts (このリポジトリだけなら --repo を付けます)`,
    hookCannotBeConfined: (p) =>
      `${p.agent} は ${p.source} のプログラムをサンドボックスの外で起動するため、エージェントのファイルが実行される可能性があります。許可するには: codiva config set withoutSandbox scripts (このリポジトリだけなら --repo を付けます)`,
    agentHasNoSandbox: (p) => `${p.agent} にはサンドボックスがないため、コマンドは実行前に確認します。`,
    switchTargetMissing: (p) => `${p.agent} はインストールされていません。${p.install && `インストール: ${p.install}`}`,
    waitingForClient: () => "このリポジトリで codiva が実行され、その環境を受け取るのを待っています。",
    waitingForUpgrade: () => "codiva が更新されました。実行中のターンが終わり次第、新しいバージョンで開始します。",
    waitingForSession: (p) => `${nameJa(p.after)}のマージを待っています。`,
    dependencyLost: (p) =>
      `マージを待っていた${nameJa(p.after)}は破棄されました。それでも始めるには ${command("resume", p.id)} を実行してください。`,
    limitWaiting: (p) => `制限が解除される ${formatTime(p.at)} に自動で再開します。`,
    limitResuming: (p) => `制限が解除されたため再開します (${p.of} 回中 ${p.tries} 回目)。`,
    limitHandover: (p) => `onRateLimit の設定に従い、タスクを ${p.agent} に引き継ぎます。`,
    limitResetUnknown: () => "制限の解除時刻が報告されなかったため、操作を待ちます。",
    limitTriesUsed: (p) => `onRateLimit の ${p.tries} 回の試行を使い切ったため、操作を待ちます。`,
    forkedFrom: (p) => `${nameJa(p.id)}のターン ${p.turn} からフォークしました。`,
    noTurnToFork: (p) =>
      `${nameJa(p.id)}にチェックポイント ${p.turn} はありません。${cliOrApp(`codiva checkpoints ${p.id}`, "/fork")} で確認できます。`,
    notInRace: (p) => `${nameJa(p.id)}はレースに参加していません。${command("race")} で始められます。`,
    raceSize: (p) => `レースには 2〜${p.most} 個のエージェントを指定してください (例: claude,codex)。`,
    databaseTooNew: (p) =>
      `${p.path} は新しい codiva のものです (スキーマ ${p.version}、このバージョンは ${p.known} まで)。変更はしていません。新しいバージョンをインストールしてください。`,
    folderNotOwn: (p) =>
      `${p.path} は自分のフォルダではないため、非公開にできません。削除するか CODIVA_HOME を設定してください。`,
    daemonSpeaksOtherProtocol: (p) =>
      `デーモン (codiva ${p.daemon}) はこのクライアント (codiva ${p.client}) と通信できません。同じバージョンを使ってください。古いデーモンはターンの終了後に交代します (すぐに止めるには codiva daemon stop)。`,
    daemonStopping: () => "デーモンは停止中です。少し待ってからやり直してください。",
    unknownMethod: (p) => `デーモンにメソッド ${p.method} はありません。`,
    badParameters: (p) => `${p.method} のパラメータが不正です: ${p.fields.join(", ")}`,
    sandboxedCaller: () =>
      "このコマンドはエージェントのサンドボックス内から実行されました。この操作は自分の端末から行ってください。",
  },
);
