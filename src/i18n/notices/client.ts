import { cliOrApp } from "../audience.ts";
import { catalogue } from "../language.ts";

const aside = (message: string): string => (message ? ` (${message})` : "");

export const clientNotices = catalogue(
  {
    daemonNotRunning: () => "The daemon is not running. Any other command starts it.",
    daemonStopped: () => "The daemon was stopped. Your next action starts it again.",
    daemonDidNotStart: (p: { logs: string }) =>
      `The daemon did not start. Look in ${p.logs}, or see why with: codiva daemon run`,
    homeInUseElsewhere: (p: { home: string }) =>
      `${p.home} is in use by a daemon on another machine or in another container, as happens with a home on NFS. Set CODIVA_HOME to a folder on a local disk.`,
    daemonDidNotStop: (p: { pid: number }) => `The daemon (pid ${p.pid}) is still there. End it with: kill -9 ${p.pid}`,
    daemonFrozen: (p: { pid: number | null }) =>
      `The daemon${aside(p.pid ? `pid ${p.pid}` : "")} is not answering. If it recovers, it may still do what you asked. To end it, run: codiva daemon stop`,
    daemonKilled: (p: { pid: number }) => `The daemon (pid ${p.pid}) was not answering, so it was killed.`,
    daemonNotFound: (p: { path: string }) =>
      `What listens at ${p.path} is not answering, and is not a daemon that codiva can find. Nothing was ended.`,
    connectionLost: () => `The connection to the daemon was lost.${cliOrApp(" See what was done with: codiva ls", "")}`,
    callFailed: (p: { method: string; message: string }) => `The daemon could not serve ${p.method}: ${p.message}`,
    socketNotOwned: (p: { path: string }) =>
      `${p.path} belongs to another user, so nothing was sent to it. Remove it, or set CODIVA_HOME to a folder of yours.`,
    socketNotPrivate: (p: { path: string }) =>
      `${p.path} is open to other users, so nothing was sent to the daemon. Make it private with: chmod 700 ${p.path}`,
    socketUnreachable: (p: { path: string; message: string }) =>
      `Cannot reach the daemon at ${p.path} (${p.message}). Check its permissions; a sandbox may also forbid it.`,
    hostUnknown: (p: { host: string; known: readonly string[] }) =>
      `There is no host named ${p.host}${aside(p.known.length > 0 ? `there are: ${p.known.join(", ")}` : "")}. ` +
      `Add one with: codiva config set hosts.NAME '["ssh", "box"]'`,
    placeUnknown: (p: { name: string; known: readonly string[] }) =>
      `There is no host or pool named ${p.name}${aside(p.known.length > 0 ? `there are: ${p.known.join(", ")}` : "")}. ` +
      "Add one under hosts or pools with: codiva config set",
    hostUnreachable: (p: { host: string; message: string }) =>
      `Cannot reach ${p.host}${aside(p.message)}. Check that its command in the hosts setting works by itself.`,
    hostLacksCodiva: (p: { host: string; message: string }) =>
      `codiva was not found on ${p.host}${aside(p.message)}. Install it there, on the PATH of a non-interactive shell.`,
    hostLinkLost: (p: { host: string; message: string }) =>
      `The link to ${p.host} was lost${aside(p.message)}. Its sessions go on there.`,
    hostSpeaksOtherProtocol: (p: { host: string; there: string; here: string }) =>
      `The daemon on ${p.host} is codiva ${p.there}, which cannot talk to ${p.here} here. Install the same version on both, then run: codiva --host ${p.host} daemon stop`,
    hostSilent: (p: { host: string }) => `${p.host} has stopped answering. Its sessions go on there.`,
    logDivider: (p: { from: string; to: string }) => `Switched from ${p.from} to ${p.to}`,
    consentNeeded: (p: { command: string }) =>
      `There is no terminal to ask on. To go ahead, run: codiva ${p.command} --yes`,
    consentWithheld: () => "Nothing was changed.",
    messageNotQueued: (p: { id: string }) => `No such message is queued. See the queue with: codiva show ${p.id}`,
    inputFileUnreadable: (p: { path: string; message: string }) => `Cannot read ${p.path}: ${p.message}`,
    inputTooLarge: (p: { path: string; megabytes: number }) => `${p.path} is over the limit of ${p.megabytes} MB.`,
    inputNotAnImage: (p: { path: string }) => `${p.path} is not a PNG, JPEG, GIF or WebP image.`,
    inputTooManyImages: (p: { limit: number }) => `A message takes at most ${p.limit} images.`,
    inputNotUtf8: (p: { path: string }) => `${p.path} is not UTF-8 text. Save it as UTF-8 and try again.`,
    taskListEmpty: (p: { path: string }) => `${p.path} holds no open task. Write one a line, or as a Markdown list.`,
    taskListMixed: (p: { path: string; line: string }) =>
      `${p.path} mixes list items with plain lines, such as "${p.line}". Start every task with "- ", or none.`,
    taskListTooLong: (p: { path: string; found: number; limit: number }) =>
      `${p.path} holds ${p.found} tasks, and the limit is ${p.limit}. Split the file.`,
  },
  {
    daemonNotRunning: () => "デーモンは起動していません。ほかのコマンドを実行すると起動します。",
    daemonStopped: () => "デーモンは停止されました。次の操作で再び起動します。",
    daemonDidNotStart: (p) =>
      `デーモンが起動しませんでした。${p.logs} を見るか、codiva daemon run で原因を確認してください。`,
    homeInUseElsewhere: (p) =>
      `${p.home} は別のマシンかコンテナーのデーモンが使用中です (NFS 上のホームなど)。CODIVA_HOME をローカルディスクのフォルダーに設定してください。`,
    daemonDidNotStop: (p) => `デーモン (pid ${p.pid}) がまだ残っています。kill -9 ${p.pid} で終了してください。`,
    daemonFrozen: (p) =>
      `デーモン${aside(p.pid ? `pid ${p.pid}` : "")} が応答しません。復帰した場合は依頼が実行されることがあります。終了するには: codiva daemon stop`,
    daemonKilled: (p) => `デーモン (pid ${p.pid}) が応答しないため、強制終了しました。`,
    daemonNotFound: (p) => `${p.path} から応答がなく、そのデーモンも見つかりません。何も終了していません。`,
    connectionLost: () =>
      `デーモンとの接続が切れました。${cliOrApp("どこまで実行されたかは codiva ls で確認できます。", "")}`,
    callFailed: (p) => `デーモンが ${p.method} を処理できませんでした: ${p.message}`,
    socketNotOwned: (p) =>
      `${p.path} は別のユーザーのものなので、何も送信していません。削除するか、CODIVA_HOME に自分のフォルダを指定してください。`,
    socketNotPrivate: (p) =>
      `${p.path} をほかのユーザーが開けるため、デーモンには何も送信していません。chmod 700 ${p.path} を実行してください。`,
    socketUnreachable: (p) =>
      `${p.path} のデーモンに接続できません (${p.message})。権限を確認してください。サンドボックスが禁止している場合もあります。`,
    hostUnknown: (p) =>
      `${p.host} というホストはありません${aside(p.known.length > 0 ? `登録済み: ${p.known.join(", ")}` : "")}。` +
      `codiva config set hosts.NAME '["ssh", "box"]' で追加できます。`,
    placeUnknown: (p) =>
      `${p.name} というホストやプールはありません${aside(p.known.length > 0 ? `登録済み: ${p.known.join(", ")}` : "")}。` +
      "codiva config set で hosts か pools に追加できます。",
    hostUnreachable: (p) =>
      `${p.host} に接続できません${aside(p.message)}。hosts 設定のコマンドが単独で動くか確認してください。`,
    hostLacksCodiva: (p) =>
      `${p.host} に codiva が見つかりません${aside(p.message)}。非対話シェルの PATH 上にインストールしてください。`,
    hostLinkLost: (p) => `${p.host} との接続が切れました${aside(p.message)}。セッションは向こうで続いています。`,
    hostSpeaksOtherProtocol: (p) =>
      `${p.host} のデーモンは codiva ${p.there} で、こちらの ${p.here} とは通信できません。両方を同じバージョンにしてから codiva --host ${p.host} daemon stop を実行してください。`,
    hostSilent: (p) => `${p.host} から応答がありません。セッションは向こうで続いています。`,
    logDivider: (p) => `${p.from} から ${p.to} に切り替えました`,
    consentNeeded: (p) => `確認に使える端末がありません。実行するには: codiva ${p.command} --yes`,
    consentWithheld: () => "何も変更していません。",
    messageNotQueued: (p) => `そのメッセージは送信待ちにありません。確認するには: codiva show ${p.id}`,
    inputFileUnreadable: (p) => `${p.path} を読み込めません: ${p.message}`,
    inputTooLarge: (p) => `${p.path} は上限の ${p.megabytes} MB を超えています。`,
    inputNotAnImage: (p) => `${p.path} は PNG、JPEG、GIF、WebP の画像ではありません。`,
    inputTooManyImages: (p) => `1 つのメッセージに添付できる画像は ${p.limit} 枚までです。`,
    inputNotUtf8: (p) => `${p.path} は UTF-8 のテキストではありません。UTF-8 で保存し直してください。`,
    taskListEmpty: (p) =>
      `${p.path} に未完了のタスクがありません。1 行に 1 つ、または Markdown のリストで書いてください。`,
    taskListMixed: (p) =>
      `${p.path} にはリストの項目と「${p.line}」のような通常の行が混在しています。すべてのタスクを "- " で始めるか、どれにも付けないでください。`,
    taskListTooLong: (p) =>
      `${p.path} には ${p.found} 件のタスクがあり、上限は ${p.limit} 件です。ファイルを分けてください。`,
  },
);
