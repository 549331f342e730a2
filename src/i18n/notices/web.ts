import { command } from "../audience.ts";
import { catalogue } from "../language.ts";

export const webNotices = catalogue(
  {
    webOff: () => `The web app is off. Turn it on with: ${command("web")}`,
    webCannotListen: (p: { port: number; cause: string }) =>
      `The web app cannot listen on port ${p.port} (${p.cause}). Choose another with: codiva web --port N`,
    webPortOfSessions: (p: { port: number }) =>
      `Port ${p.port} is one that codiva gives to sessions. Choose one below 20000.`,
    webPortWasTaken: (p: { port: number }) =>
      `Another program took port ${p.port} while the daemon was down, so the web app is off and its devices are unpaired. Turn it on with: codiva web`,
    webUnreachable: () => "codiva cannot be reached at this address.",
    webMayHaveArrived: () =>
      "codiva restarted while it was taking this message, which may have arrived. If it has not, send it again.",
    webNoSuchDevice: (p: { device: string }) => `No device is called ${p.device}. See them with: codiva web devices`,
    webDeviceAmbiguous: (p: { device: string }) =>
      `Several devices are called ${p.device}. Name one by its id, from: codiva web devices`,
    webLinkSpent: () => "This link has been used or has expired. Get a new one with: codiva web pair",
    webTooManyAttempts: () => "Too many wrong links were tried. Get a new one with: codiva web pair",
    webNotFromDevice: (p: { what: string }) => `A paired device may not use ${p.what}. Do that in your terminal.`,
    webOnlyFromDevice: () => "Only a paired device can ask that.",
    webOnlyOwner: () => "No process of a session may do that. Run it from your own terminal.",
    webNoRepository: () => "Choose one repository.",
    webOffline: () => "There is no connection to codiva. What you typed is kept.",
    webNotAPhoto: (p: { name: string }) => `This browser cannot read ${p.name} as a picture.`,
    webMessageTooLarge: () => "This message is too large to send from a device. Remove some photos or text.",
    webNoEnvironment: (p: { repo: string }) =>
      `codiva has no environment for ${p.repo}. To give it one, run codiva web in a terminal there.`,
  },
  {
    webOff: () => `Web アプリはオフです。${command("web")} でオンにできます。`,
    webCannotListen: (p) =>
      `Web アプリはポート ${p.port} で待ち受けできません (${p.cause})。codiva web --port N で別のポートを選んでください。`,
    webPortOfSessions: (p) => `ポート ${p.port} はセッション用です。20000 未満のポートを選んでください。`,
    webPortWasTaken: (p) =>
      `デーモンの停止中に別のプログラムがポート ${p.port} を使ったため、Web アプリをオフにし、ペアリングを解除しました。codiva web でオンにできます。`,
    webUnreachable: () => "このアドレスでは codiva に接続できません。",
    webMayHaveArrived: () =>
      "受信中に codiva が再起動したため、このメッセージは届いている可能性があります。届いていなければ、もう一度送ってください。",
    webNoSuchDevice: (p) => `${p.device} というデバイスはありません。codiva web devices で一覧できます。`,
    webDeviceAmbiguous: (p) =>
      `${p.device} というデバイスが複数あります。codiva web devices の ID で指定してください。`,
    webLinkSpent: () => "このリンクは使用済みか期限切れです。codiva web pair で新しいリンクを取得してください。",
    webTooManyAttempts: () => "誤ったリンクが何度も試されました。codiva web pair で新しいリンクを取得してください。",
    webNotFromDevice: (p) => `ペアリングしたデバイスからは ${p.what} を使えません。ターミナルで行ってください。`,
    webOnlyFromDevice: () => "この操作はペアリングしたデバイス専用です。",
    webOnlyOwner: () => "セッションのプロセスからは実行できません。自分のターミナルから行ってください。",
    webNoRepository: () => "リポジトリを 1 つ選んでください。",
    webOffline: () => "codiva に接続できません。入力した内容は保存されています。",
    webNotAPhoto: (p) => `このブラウザでは ${p.name} を画像として読み込めません。`,
    webMessageTooLarge: () => "メッセージが大きすぎて、デバイスからは送れません。写真や文章を減らしてください。",
    webNoEnvironment: (p) => `${p.repo} の環境がありません。そのフォルダのターミナルで codiva web を実行してください。`,
  },
);
