import { formatTime } from "../labels.ts";
import { catalogue } from "../language.ts";

export const maintenanceNotices = catalogue(
  {
    updateUnpublished: () => "This build is not published, so it makes no check. Update it the way you installed it.",
    updateCurrent: (p: { version: string }) => `codiva ${p.version} is up to date.`,
    updateNewer: (p: { latest: string; version: string }) => `codiva ${p.latest} is out; this is ${p.version}.`,
    updateNoAnswer: () => "Could not check for an update: the npm registry did not answer in time.",
    updateUnknown: (p: { cause: string }) => `Could not check for an update: ${p.cause}`,
    updateByHand: (p: { latest: string; command: string }) =>
      `codiva ${p.latest} is out. This is not a plain global npm install, so run: ${p.command}`,
    updateInstalled: (p: { version: string }) =>
      `codiva ${p.version} is installed. Running turns finish on the old version; reopen the app to use the new one.`,
    updateFailed: (p: { cause: string; version: string }) =>
      `The update failed: ${p.cause}\nTry it yourself: npm install --global codiva@${p.version}`,
    databaseDamaged: () =>
      "The database is damaged. The daemon stops now; the next command sets it aside and opens the last backup.",
    databaseReplaced: (p: { aside: string; backupAt: number | null }) =>
      `The database was damaged, and is kept as ${p.aside}. ${p.backupAt ? `The backup of ${formatTime(p.backupAt)} took its place` : "There was no backup"}. codiva doctor lists any worktrees that it lacks.`,
    databaseRestored: (p: { backupAt: number | null }) =>
      `The database was missing. ${p.backupAt ? `The backup of ${formatTime(p.backupAt)} took its place` : "Its backup was damaged"}. codiva doctor lists any worktrees that it lacks.`,
    crashReported: (p: { path: string }) => `A report is in ${p.path}. Your sessions go on; run codiva again.`,
    doctorVersion: (p: { version: string }) => `${p.version || "ready"}`,
    doctorGitUnusable: (p: { version: string; needs: string }) =>
      `${p.version ? `${p.version} is too old` : "Not found"}. Install git ${p.needs} or later.`,
    doctorGhMissing: () => "Not installed. Only pull requests need it: https://cli.github.com",
    doctorGhOld: (p: { version: string; needs: string }) =>
      `${p.version} is too old for pull requests. Install gh ${p.needs} or later.`,
    doctorSignedOut: (p: { version: string; command: string }) =>
      `${p.version && `${p.version}, `}not signed in. Run: ${p.command}`,
    doctorAgentMissing: (p: { command: string }) => `Not installed.${p.command && ` To get it: ${p.command}`}`,
    doctorAgentTested: (p: { version: string; tested: string }) => `${p.version} (tested: ${p.tested})`,
    doctorAgentUntested: (p: { version: string; tested: string }) =>
      `${p.version} is outside the tested range, ${p.tested}. If it misbehaves, install a version within it, or update codiva.`,
    doctorNoAgent: () => "No agent is ready. Install one and sign in, as above.",
    doctorSandboxWorks: () => "works",
    doctorNoSandbox: (_: { message: string }) => "Cannot run, so in auto mode commands ask first. Install bubblewrap.",
    doctorSandboxAppArmor: (p: { message: string }) =>
      `AppArmor keeps bubblewrap from running, so in auto mode commands ask first (${p.message}). Load the profile bwrap-userns-restrict from the package apparmor-profiles, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`,
    doctorSandboxRefused: (p: { message: string }) =>
      `Cannot run, so in auto mode commands ask first (${p.message}). On Linux, bubblewrap needs unprivileged user namespaces: allow them in the kernel, or in the container's security profile.`,
    doctorDaemon: (p: { version: string; pid: number }) => `${p.version}, pid ${p.pid}`,
    doctorNoKeychain: () =>
      "It was started outside the desktop's login, as over ssh, so agents, gh and git may find no keychain and seem signed out. In a terminal on the Mac itself, run: codiva daemon stop && codiva ls",
    doctorSharedHome: (p: { home: string }) =>
      `${p.home} is on a network file system, where only one machine at a time can use it. Set CODIVA_HOME to a folder on a local disk.`,
    doctorConfigGood: () => "valid",
    doctorDatabaseSound: (p: { schema: number; megabytes: number; backupAt: number | null }) =>
      `sound; schema ${p.schema}, ${p.megabytes} MB, ${p.backupAt ? `backed up at ${formatTime(p.backupAt)}` : "no backup yet"}`,
    doctorDiskFree: (p: { root: string; gigabytes: number }) => `${p.gigabytes} GB free at ${p.root}`,
    doctorDiskLow: (p: { root: string; gigabytes: number }) =>
      `Only ${p.gigabytes} GB free at ${p.root}. Merge or discard finished sessions, or move worktreeRoot.`,
    doctorStrayWorktree: (p: { path: string }) =>
      `${p.path} belongs to no session, and is left alone. Commit what you want of it, then use git worktree remove.`,
  },
  {
    updateUnpublished: () =>
      "このバージョンは未公開のため、更新を確認しません。インストールしたときと同じ方法で更新してください。",
    updateCurrent: (p) => `codiva ${p.version} は最新です。`,
    updateNewer: (p) => `codiva ${p.latest} が公開されています (現在 ${p.version})。`,
    updateNoAnswer: () => "更新を確認できませんでした: npm レジストリが時間内に応答しませんでした。",
    updateUnknown: (p) => `更新を確認できませんでした: ${p.cause}`,
    updateByHand: (p) =>
      `codiva ${p.latest} が公開されています。通常の npm グローバルインストールではないため、次を実行してください: ${p.command}`,
    updateInstalled: (p) =>
      `codiva ${p.version} をインストールしました。実行中のターンは古いバージョンで最後まで進みます。アプリを開き直してください。`,
    updateFailed: (p) =>
      `更新に失敗しました: ${p.cause}\n次を実行してください: npm install --global codiva@${p.version}`,
    databaseDamaged: () =>
      "データベースが破損しています。デーモンを停止します。次のコマンドで退避し、最新のバックアップを開きます。",
    databaseReplaced: (p) =>
      `データベースが破損していたため ${p.aside} に退避しました。${p.backupAt ? `${formatTime(p.backupAt)} のバックアップに戻しました` : "バックアップはありませんでした"}。記録のないワークツリーは codiva doctor で確認できます。`,
    databaseRestored: (p) =>
      `データベースが見つかりませんでした。${p.backupAt ? `${formatTime(p.backupAt)} のバックアップに戻しました` : "バックアップは破損していました"}。記録のないワークツリーは codiva doctor で確認できます。`,
    crashReported: (p) =>
      `レポートを ${p.path} に保存しました。セッションは続いています。codiva をもう一度実行してください。`,
    doctorVersion: (p) => `${p.version || "利用可能"}`,
    doctorGitUnusable: (p) =>
      `${p.version ? `${p.version} は古すぎます` : "見つかりません"}。git ${p.needs} 以降をインストールしてください。`,
    doctorGhMissing: () => "未インストールです。プルリクエストにだけ必要です: https://cli.github.com",
    doctorGhOld: (p) => `${p.version} はプルリクエストに使えません。gh ${p.needs} 以降をインストールしてください。`,
    doctorSignedOut: (p) => `${p.version && `${p.version}、`}未ログインです。実行: ${p.command}`,
    doctorAgentMissing: (p) => `未インストールです。${p.command && `インストール: ${p.command}`}`,
    doctorAgentTested: (p) => `${p.version} (検証済み: ${p.tested})`,
    doctorAgentUntested: (p) =>
      `${p.version} は検証済みの範囲 ${p.tested} の外です。問題があれば範囲内のバージョンを入れるか、codiva を更新してください。`,
    doctorNoAgent: () => "使えるエージェントがありません。上記の手順でインストールし、ログインしてください。",
    doctorSandboxWorks: () => "利用可能",
    doctorNoSandbox: () => "使えないため、auto モードではコマンドの実行前に確認します。bubblewrap を入れてください。",
    doctorSandboxAppArmor: (p) =>
      `AppArmor が bubblewrap を止めているため、auto モードではコマンドの実行前に確認します (${p.message})。apparmor-profiles パッケージの bwrap-userns-restrict プロファイルを読み込むか、次を実行してください: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`,
    doctorSandboxRefused: (p) =>
      `使えないため、auto モードではコマンドの実行前に確認します (${p.message})。Linux の bubblewrap には非特権ユーザー名前空間が必要です。カーネルかコンテナのセキュリティ設定で許可してください。`,
    doctorNoKeychain: () =>
      "デスクトップのログインの外 (ssh など) で起動されたため、エージェント、gh、git がキーチェーンを使えず、未ログインに見えることがあります。Mac 本体の端末で次を実行してください: codiva daemon stop && codiva ls",
    doctorSharedHome: (p) =>
      `${p.home} はネットワークファイルシステム上にあり、同時に使えるのは 1 台だけです。CODIVA_HOME をローカルディスクのフォルダーに設定してください。`,
    doctorDaemon: (p) => `${p.version}、pid ${p.pid}`,
    doctorConfigGood: () => "問題なし",
    doctorDatabaseSound: (p) =>
      `正常。スキーマ ${p.schema}、${p.megabytes} MB、${p.backupAt ? `バックアップ ${formatTime(p.backupAt)}` : "バックアップはまだありません"}`,
    doctorDiskFree: (p) => `${p.root} の空きは ${p.gigabytes} GB`,
    doctorDiskLow: (p) =>
      `${p.root} の空きは ${p.gigabytes} GB だけです。終わったセッションをマージまたは破棄するか、worktreeRoot を移してください。`,
    doctorStrayWorktree: (p) =>
      `${p.path} はどのセッションにも属さないため、そのままにしています。必要な変更をコミットしてから git worktree remove で削除してください。`,
  },
);
