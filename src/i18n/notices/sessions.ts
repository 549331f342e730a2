import { catalogue } from "../language.ts";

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
    sessionBusy: (p: { id: string }) => `Session ${p.id} is busy. Wait for it, or stop it with: codiva stop ${p.id}`,
    sessionArchived: (p: { id: string }) =>
      `Session ${p.id} is merged or discarded. Bring it back with: codiva restore ${p.id}`,
  },
  {
    unexpected: (p) => `予期しないエラー: ${p.message}`,
    diskFull: (p) => `ディスクが満杯です (${p.message})。空きを作ってからやり直してください。`,
    notWritable: (p) => `書き込めません: ${p.message}。フォルダの権限を確認してください。`,
    programMissing: (p) => `${p.program} が見つかりません。インストールするか、PATH に追加してください。`,
    folderMissing: (p) => `フォルダ ${p.path} がありません。移動または削除されていませんか。`,
    programTimedOut: (p) => `${p.program} が ${p.seconds} 秒以内に終わらなかったため停止しました。`,
    lineTooLong: (p) => `メッセージが上限の ${p.megabytes} MB を超えました。`,
    sessionBusy: (p) => `セッション ${p.id} は作業中です。終了を待つか、codiva stop ${p.id} で止めてください。`,
    sessionArchived: (p) => `セッション ${p.id} はマージまたは破棄済みです。codiva restore ${p.id} で戻せます。`,
  },
);
