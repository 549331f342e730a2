import { command } from "../audience.ts";
import { catalogue } from "../language.ts";

export const remoteNotices = catalogue(
  {
    placeUnreachable: (p: { place: string }) => `No link to ${p.place}. Trying again.`,
    placeSending: (p: { place: string; done: number; total: number }) =>
      `Sending files to ${p.place}: ${p.done} of ${p.total} MB`,
    placeFull: (p: { place: string }) => `Waiting for a free slot on ${p.place}.`,
    guestGone: (p: { place: string; id: string }) =>
      `${p.place} no longer has this task. To go on from its last checkpoint: ${command("resume", p.id)}`,
    badDataFrom: (p: { place: string; reason: string }) =>
      `${p.place} sent something that codiva does not accept, and none of it was used: ${p.reason}`,
    notBroughtHome: (p: { place: string }) => `The work on ${p.place} cannot be stored here yet. Trying again.`,
    editsSetAside: (p: { place: string; commit: string; path: string }) =>
      `What was changed in the worktree here does not fit the work from ${p.place}, which has replaced it. See it with: git -C ${p.path} show ${p.commit}`,
    leftBehindSaved: (p: { file: string; paths: readonly string[] }) =>
      `No checkpoint holds these, so they do not land: ${p.paths.join(", ")}. They are saved in ${p.file}`,
    leftBehind: (p: { place: string; paths: readonly string[] }) =>
      `No checkpoint holds these, so they do not come here from ${p.place}: ${p.paths.join(", ")}`,
    signedOutThere: (p: { agent: string; place: string; message: string }) =>
      `${p.agent} is not signed in on ${p.place} (${p.message}). A pool has its keys from its template. On a host, sign in with: codiva --host ${p.place} login ${p.agent}`,
    remoteFilesTooLarge: (p: { megabytes: number }) =>
      `The files that remoteFiles names are over ${p.megabytes} MB. Name fewer, and let setup make the rest.`,
    takeoverOnPlace: (p: { place: string }) =>
      `This session's conversation and login are on ${p.place}, so it cannot be taken over here.`,
  },
  {
    placeUnreachable: (p) => `${p.place} に接続できていません。再試行しています。`,
    placeSending: (p) => `${p.place} へファイルを送信中: ${p.done} / ${p.total} MB`,
    placeFull: (p) => `${p.place} の空きを待っています。`,
    guestGone: (p) =>
      `${p.place} にこのタスクはもうありません。${command("resume", p.id)} で最後のチェックポイントから続けられます。`,
    badDataFrom: (p) => `${p.place} から受け入れられないデータが届いたため、使いませんでした: ${p.reason}`,
    notBroughtHome: (p) => `${p.place} での作業をこちらに保存できていません。再試行しています。`,
    editsSetAside: (p) =>
      `こちらのワークツリーでの変更は ${p.place} での作業と合わないため、置き換えられました。git -C ${p.path} show ${p.commit} で確認できます。`,
    leftBehindSaved: (p) =>
      `次のものはチェックポイントに含まれないため、マージされません: ${p.paths.join(", ")}。${p.file} に保存しました`,
    leftBehind: (p) =>
      `次のものはチェックポイントに含まれないため、${p.place} からこちらには届きません: ${p.paths.join(", ")}`,
    signedOutThere: (p) =>
      `${p.place} で ${p.agent} にサインインしていません (${p.message})。プールはテンプレートのキーを使います。ホストでは codiva --host ${p.place} login ${p.agent} でサインインできます。`,
    remoteFilesTooLarge: (p) =>
      `remoteFiles で指定したファイルが ${p.megabytes} MB を超えています。数を減らし、残りは setup で作ってください。`,
    takeoverOnPlace: (p) => `このセッションの会話とログインは ${p.place} にあるため、こちらでは引き継げません。`,
  },
);
