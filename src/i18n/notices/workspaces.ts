import { cliOrApp, command, nameEn, nameJa } from "../audience.ts";
import { catalogue } from "../language.ts";

const SHOWN = 8;

const some = (names: readonly string[]): string =>
  names.slice(0, SHOWN).join(", ") + (names.length > SHOWN ? `, … (+${names.length - SHOWN})` : "");

const aside = (text: string): string => (text ? ` (${text})` : "");

export const workspacesNotices = catalogue(
  {
    noCommitYet: (p: { path: string }) =>
      `The repository at ${p.path} has no commit to start from. Make one first: git commit --allow-empty -m Start`,
    baseNotFound: (p: { base: string }) =>
      `There is no branch ${p.base}, here or on a remote. List the branches with: git branch --all`,
    badBranchName: (p: { branch: string }) =>
      `"${p.branch}" is not a valid branch name. Check --branch, or the branchPrefix setting.`,
    branchIsBase: (p: { branch: string }) =>
      `${p.branch} cannot be both the session's branch and its base. Choose another with --branch or --base.`,
    branchOfSession: (p: { branch: string; id: string }) =>
      `The branch ${p.branch} is in use by session ${nameEn(p.id)}. Choose another name, or send that session a message.`,
    branchCheckedOut: (p: { branch: string; path: string }) =>
      `The branch ${p.branch} is checked out at ${p.path}. Switch that checkout to another branch, or choose another name.`,
    branchInTheWay: (p: { branch: string; other: string }) =>
      `The branch ${p.branch} cannot exist beside the branch ${p.other}. Choose another name with --branch, or set branchPrefix.`,
    branchRenamed: (p: { from: string; to: string }) =>
      `The branch ${p.from} has moved or is in use, so this session is now on ${p.to}.`,
    branchNotMoved: (p: { branch: string; path: string }) =>
      `The branch ${p.branch} is checked out at ${p.path}, so it does not have this session's latest commits. It follows again once you switch away.`,
    operationUnfinished: (p: { id: string; operation: string }) =>
      `Session ${nameEn(p.id)} is in the middle of git ${p.operation}. Ask the agent to finish it: ${command("sync", p.id)}`,
    userCommitDropped: (p: { commit: string }) =>
      `Your commit ${p.commit} is no longer on this session's branch, as after a rebase or a reset. It is kept, and git in the worktree can show or cherry-pick it.`,
    checkoutHasChanges: (p: { path: string }) => `${p.path} has uncommitted changes, which this session does not have.`,
    noWorkspaceYet: (p: { id: string }) =>
      `Session ${nameEn(p.id)} has no worktree yet. Wait for it to start, or resume it with: ${command("resume", p.id)}`,
    repositoryGone: (p: { repo: string; id: string }) =>
      `The repository ${p.repo} was moved or deleted. If it moved, run this in its new place: codiva restore ${p.id}`,
    notMigrated: (p: { id: string }) =>
      `The files of session ${p.id} could not be converted from an earlier codiva. Each command tries again. See why with: ${command("log", p.id)}`,
    worktreeBroken: (p: { path: string; id: string }) =>
      `The worktree ${p.path} was deleted or broken. Bring it back from its last checkpoint with: ${command("restore", p.id)}`,
    worktreeIndexLocked: (p: { path: string }) =>
      `Git is at work in this worktree, or was killed there. If it is not running, delete ${p.path} and try again.`,
    worktreeMoved: (p: { path: string; now: string }) =>
      `The worktree was moved to ${p.now}. Move it back to ${p.path} with git worktree move.`,
    worktreePathTaken: (p: { path: string }) => `Something else now stands at ${p.path}. Move it away, then try again.`,
    worktreeRootInUse: (p: { path: string }) =>
      `The worktreeRoot ${p.path} holds other files of the repository. Set it to a new or empty folder.`,
    worktreeLeft: (p: { path: string }) =>
      `The repository is gone, so nothing could be saved in it. The files stay at ${p.path}.`,
    repositorySetAside: (p: { path: string }) =>
      `The worktree's repository was broken or replaced, so it got a new one. The former is kept at ${p.path}.`,
    savedWorkMissing: (p: { id: string; folder: string }) =>
      `The repository no longer has the commits of session ${nameEn(p.id)}. Its uncommitted files are in ${p.folder}.`,
    noFreePorts: () => "No ten free ports are left between 20000 and 31999. Discard some sessions, then try again.",
    carrying: (p: { done: number; total: number }) => `Copying ignored files: ${p.done} of ${p.total} MB`,
    tooLargeToCarry: (p: { path: string; megabytes: number }) =>
      `${p.path} (${p.megabytes} MB) was not copied: it is over 2 GB, and this disk has no copy-on-write. Link or fetch it in setup.`,
    noRoomToCarry: (p: { needed: number; free: number }) =>
      `Copying the ignored files needs ${p.needed} MB and some to spare, and ${p.free} MB are free. Free some space or set ignoredFilesExclude, then resume.`,
    submoduleFailed: (p: { path: string; reason: string }) =>
      `Git could not check out the submodule ${p.path}: ${p.reason}`,
    scriptRunning: (p: { name: string; command: string }) => `Running ${p.name}: ${p.command}`,
    scriptRan: (p: { name: string; command: string }) => `Ran ${p.name}: ${p.command}`,
    scriptUnfinished: (p: { name: string; command: string }) => `${p.name} did not succeed: ${p.command}`,
    scriptTimedOut: (p: { name: string; seconds: number }) =>
      `${p.name} did not finish within ${p.seconds} s, and was stopped. Raise scriptTimeoutSeconds if it needs longer.`,
    setupFailed: (p: { id: string; code: number; lastLine: string }) =>
      `setup failed with exit code ${p.code}${aside(p.lastLine)}. Fix the cause, then try again with: ${command("resume", p.id)}`,
    setupFailedInSandbox: (p: { id: string; lastLine: string }) =>
      `setup failed${aside(p.lastLine)}. It ran in the sandbox, since it could run what this session changed. If it needs more, such as Docker, read ${command("diff", p.id)} and let it out with ${command("trust")}. Then: ${command("resume", p.id)}`,
    teardownFailed: (p: { id: string; code: number; lastLine: string }) =>
      `teardown failed with exit code ${p.code}${aside(p.lastLine)}. Clean up by hand what it left.`,
    teardownWasConfined: (p: { id: string }) =>
      `teardown ran in the sandbox. If it needs more, such as Docker, let it out from now on with ${command("trust")}. To run it again: ${command("restore", p.id)}, then ${command("discard", p.id)}`,
    postCheckoutFailed: () => "Your post-checkout hook failed in the new worktree. The session goes on.",
    postMergeNotRun: () =>
      "Your post-merge hook did not run in your checkout, since it would have no sandbox there. To run it: git hook run post-merge -- 0",
    pythonLayerFailed: (p: { python: string; reason: string }) =>
      `${p.python} could not make a virtualenv for the session: ${p.reason}`,
    hooksMissing: (p: { path: string }) =>
      `This branch has no ${p.path}, so the agent's own commits run none of your hooks. Those that codiva makes do.`,
    siblingsUnresolved: (p: { paths: readonly string[] }) =>
      `The project names ${some(p.paths)}, which cannot be reached from this worktree. Set worktreeRoot to a folder from which that path leads to the same place.`,
    teardownScriptForeign: (p: { path: string }) =>
      `teardown was not run: its script ${p.path} is not the one in your checkout.`,
    unresolvedPaths: (p: { id: string; paths: readonly string[] }) =>
      `Session ${nameEn(p.id)} has unresolved conflicts in ${some(p.paths)}. Ask the agent to resolve them: ${command("sync", p.id)}`,
    offBranch: (p: { id: string; branch: string; current: string | null }) =>
      `The worktree of session ${nameEn(p.id)} is on ${p.current ?? "a detached HEAD"}. Ask the agent to bring its work back to ${p.branch}.`,
    commitMessageRefused: (p: { reason: string }) =>
      `Your commit-msg hook refused the message. ${cliOrApp("codiva merge --message takes another", "/merge lets you edit it")}.\n${p.reason}`,
    badCommitMessage: (p: { max: number }) => `A commit message must be text of 1 to ${p.max} characters.`,
    baseAmbiguous: (p: { base: string; chosen: string; other: string }) =>
      `${p.base} would follow ${p.other}. To follow ${p.chosen}, first run: git branch --track ${p.base} ${p.chosen}`,
    commitFailed: (p: { reason: string }) => `The uncommitted changes could not be committed: ${p.reason}`,
    nestedNotCommitted: (p: { paths: readonly string[] }) =>
      `Not committed, because each is a git repository of its own: ${some(p.paths)}. Restoring the session brings them back.`,
    sessionRestored: () => "Restored.",
    nothingToRestore: (p: { id: string }) =>
      `Session ${nameEn(p.id)} is not discarded, merged or broken, so there is nothing to restore. For earlier files, use: ${command("rewind")}`,
    undoChanged: () => "Something else has happened since the question, so nothing was undone.",
    nothingToUndo: () => "There is nothing to undo.",
    noSuchCheckpoint: (p: { turn: number; turns: readonly string[] }) =>
      `There is no checkpoint for turn ${p.turn}. ${p.turns.length > 0 ? `Choose from ${p.turns[0]} to ${p.turns.at(-1)}.` : "The session has not started."}`,
    rewound: (p: { turn: number; id: string }) =>
      `Rewound the files to ${p.turn === 0 ? "the start" : `the end of turn ${p.turn}`}. To take this back: ${command("undo", p.id)}`,
    repositoriesSetAside: (p: { paths: readonly string[]; folder: string }) =>
      `Moved to ${p.folder}, since each is a git repository that was not there at that point: ${some(p.paths)}.`,
    rewindUndone: () => "Undid the rewind.",
    rewindUndoneKeeping: (p: { ref: string }) =>
      `Undid the rewind. What was done since is kept as ${p.ref}, which git in the worktree can show.`,
    revertUndone: () => "Undid the revert.",
    revertOvertaken: (p: { id: string }) =>
      `The reverted lines have changed since, so the revert cannot be undone by itself. Go back to a whole turn with: ${cliOrApp(`codiva rewind ${p.id} TURN`, "/rewind")}`,
    untrusted: (p: { sources: readonly string[] }) =>
      `This repository has code that would run by itself (${some(p.sources)}), and you have not trusted it as it is now. Read it and trust it with: ${command("trust")}`,
    untrustedWorktree: (p: { sources: readonly string[]; id: string }) =>
      `This session's worktree has code that would run by itself (${some(p.sources)}), and you have not trusted it. Read it and trust it with ${command("trust")}, then: ${command("resume", p.id)}`,
    trustOutdated: () => "The code changed while you were reading it, so nothing was trusted. Look at it again.",
    noRulePossible: () =>
      "No rule can cover this request: a rule names one simple command, one file or one tool. Allow it once instead.",
    noSuchRule: (p: { rule: string }) =>
      `There is no rule ${p.rule} in this repository. List them with: ${command("rules")}`,
  },
  {
    noCommitYet: (p) =>
      `${p.path} のリポジトリにはまだコミットがありません。先に作成してください: git commit --allow-empty -m Start`,
    baseNotFound: (p) =>
      `ブランチ ${p.base} はローカルにもリモートにもありません。git branch --all で確認してください。`,
    badBranchName: (p) => `「${p.branch}」はブランチ名に使えません。--branch か設定 branchPrefix を確認してください。`,
    branchIsBase: (p) =>
      `${p.branch} をセッションのブランチとベースの両方にはできません。--branch か --base で別のものを選んでください。`,
    branchOfSession: (p) =>
      `ブランチ ${p.branch} は${nameJa(p.id)}が使用中です。別の名前を選ぶか、そのセッションにメッセージを送ってください。`,
    branchCheckedOut: (p) =>
      `ブランチ ${p.branch} は ${p.path} でチェックアウトされています。そちらを切り替えるか、別の名前を選んでください。`,
    branchInTheWay: (p) =>
      `ブランチ ${p.other} があるため ${p.branch} は作れません。--branch で別の名前を選ぶか、branchPrefix を設定してください。`,
    branchRenamed: (p) => `ブランチ ${p.from} は移動済みか使用中のため、このセッションは ${p.to} に移りました。`,
    branchNotMoved: (p) =>
      `ブランチ ${p.branch} は ${p.path} でチェックアウトされているため、このセッションの最新のコミットは入っていません。別のブランチに切り替えると、また追従します。`,
    operationUnfinished: (p) =>
      `セッション ${nameJa(p.id)} は git ${p.operation} の途中です。エージェントに完了させてください: ${command("sync", p.id)}`,
    userCommitDropped: (p) =>
      `あなたのコミット ${p.commit} は、リベースやリセットなどでこのセッションのブランチから外れました。コミットは保存してあり、ワークツリーの git で表示やチェリーピックができます。`,
    checkoutHasChanges: (p) => `${p.path} の未コミットの変更は、このセッションには含まれません。`,
    noWorkspaceYet: (p) =>
      `${nameJa(p.id)}にはまだワークツリーがありません。開始を待つか、${command("resume", p.id)} で再開してください。`,
    repositoryGone: (p) =>
      `リポジトリ ${p.repo} は移動または削除されています。移動した場合は、移動先で codiva restore ${p.id} を実行してください。`,
    notMigrated: (p) =>
      `セッション ${p.id} のファイルを以前の codiva の形式から変換できませんでした。コマンドを実行するたびに再試行します。理由は ${command("log", p.id)} で確認できます。`,
    worktreeBroken: (p) =>
      `ワークツリー ${p.path} が削除されたか壊れています。${command("restore", p.id)} で最後のチェックポイントから戻せます。`,
    worktreeIndexLocked: (p) =>
      `このワークツリーで git が実行中か、途中で終了しています。実行中でなければ ${p.path} を削除してやり直してください。`,
    worktreeMoved: (p) =>
      `ワークツリーは ${p.now} に移動されています。git worktree move で ${p.path} に戻してください。`,
    worktreePathTaken: (p) => `${p.path} には別のものがあります。移動してからやり直してください。`,
    worktreeRootInUse: (p) =>
      `worktreeRoot の ${p.path} にはリポジトリの他のファイルがあります。新しいフォルダか空のフォルダを指定してください。`,
    worktreeLeft: (p) => `リポジトリがないため保存できませんでした。ファイルは ${p.path} に残してあります。`,
    repositorySetAside: (p) =>
      `ワークツリーのリポジトリが壊れているか置き換えられていたため、新しく作りました。元のものは ${p.path} に保管してあります。`,
    savedWorkMissing: (p) =>
      `${nameJa(p.id)}のコミットがリポジトリにありません。未コミットのファイルは ${p.folder} にあります。`,
    noFreePorts: () =>
      "20000 から 31999 の間に連続した 10 個の空きポートがありません。セッションを破棄してからやり直してください。",
    carrying: (p) => `無視ファイルをコピー中: ${p.done} / ${p.total} MB`,
    tooLargeToCarry: (p) =>
      `${p.path} (${p.megabytes} MB) は 2 GB を超え、ディスクがコピーオンライト非対応のためコピーしませんでした。setup でリンクまたは取得してください。`,
    noRoomToCarry: (p) =>
      `無視ファイルのコピーには ${p.needed} MB 以上必要ですが、空きは ${p.free} MB です。空きを作るか ignoredFilesExclude を設定して再開してください。`,
    submoduleFailed: (p) => `サブモジュール ${p.path} をチェックアウトできませんでした: ${p.reason}`,
    scriptRunning: (p) => `${p.name} を実行中: ${p.command}`,
    scriptRan: (p) => `${p.name} を実行しました: ${p.command}`,
    scriptUnfinished: (p) => `${p.name} は成功しませんでした: ${p.command}`,
    scriptTimedOut: (p) =>
      `${p.name} が ${p.seconds} 秒以内に終わらなかったため停止しました。必要なら scriptTimeoutSeconds を増やしてください。`,
    setupFailed: (p) =>
      `setup が終了コード ${p.code} で失敗しました${aside(p.lastLine)}。原因を直してから ${command("resume", p.id)} でやり直してください。`,
    setupFailedInSandbox: (p) =>
      `setup が失敗しました${aside(p.lastLine)}。このセッションの変更を実行しうるため、サンドボックス内で実行しました。Docker などが必要なら ${command("diff", p.id)} を確認し、${command("trust")} で外での実行を許可してください。その後 ${command("resume", p.id)} で再開してください。`,
    teardownFailed: (p) =>
      `teardown が終了コード ${p.code} で失敗しました${aside(p.lastLine)}。残ったものは手動で片付けてください。`,
    teardownWasConfined: (p) =>
      `teardown はサンドボックス内で実行されました。Docker などが必要なら、${command("trust")} で今後の外での実行を許可してください。再実行するには ${command("restore", p.id)} の後に ${command("discard", p.id)} を実行します。`,
    postCheckoutFailed: () => "新しいワークツリーで post-checkout フックが失敗しました。セッションは続行します。",
    postMergeNotRun: () =>
      "サンドボックスの外になるため、チェックアウトでは post-merge フックを実行していません。実行するには: git hook run post-merge -- 0",
    pythonLayerFailed: (p) => `${p.python} でセッション用の仮想環境を作れませんでした: ${p.reason}`,
    hooksMissing: (p) =>
      `このブランチには ${p.path} がないため、エージェント自身のコミットではフックが実行されません。codiva が作るコミットでは実行されます。`,
    siblingsUnresolved: (p) =>
      `プロジェクトが参照する ${some(p.paths)} に、このワークツリーからは到達できません。同じパスで到達できるフォルダを worktreeRoot に設定してください。`,
    teardownScriptForeign: (p) =>
      `スクリプト ${p.path} がチェックアウトのものと異なるため、teardown は実行しませんでした。`,
    unresolvedPaths: (p) =>
      `${nameJa(p.id)}に未解決の競合があります: ${some(p.paths)}。${command("sync", p.id)} でエージェントに解決を依頼してください。`,
    offBranch: (p) =>
      `${nameJa(p.id)}のワークツリーは ${p.current ?? "detached HEAD"} にあります。作業を ${p.branch} に戻すようエージェントに依頼してください。`,
    commitMessageRefused: (p) =>
      `commit-msg フックがメッセージを拒否しました。${cliOrApp("codiva merge --message", "/merge")} で書き直せます。\n${p.reason}`,
    badCommitMessage: (p) => `コミットメッセージは 1〜${p.max} 文字のテキストにしてください。`,
    baseAmbiguous: (p) =>
      `${p.base} は ${p.other} を追跡します。${p.chosen} を追跡するには、先に git branch --track ${p.base} ${p.chosen} を実行してください。`,
    commitFailed: (p) => `未コミットの変更をコミットできませんでした: ${p.reason}`,
    nestedNotCommitted: (p) =>
      `独立した git リポジトリのためコミットしていません: ${some(p.paths)}。セッションを復元すれば戻ります。`,
    sessionRestored: () => "復元しました。",
    nothingToRestore: (p) =>
      `${nameJa(p.id)}は破棄・マージ・破損のいずれでもないため、復元するものがありません。以前のファイルに戻すには ${command("rewind")} を使ってください。`,
    undoChanged: () => "確認のあとに別の操作があったため、何も元に戻していません。",
    nothingToUndo: () => "元に戻せる操作はありません。",
    noSuchCheckpoint: (p) =>
      `ターン ${p.turn} のチェックポイントはありません。${p.turns.length > 0 ? `${p.turns[0]} から ${p.turns.at(-1)} の間で選んでください。` : "セッションはまだ開始していません。"}`,
    rewound: (p) =>
      `ファイルを${p.turn === 0 ? "開始時" : `ターン ${p.turn} の終了時`}に巻き戻しました。取り消すには ${command("undo", p.id)}`,
    repositoriesSetAside: (p) => `その時点にはなかった git リポジトリを ${p.folder} に移しました: ${some(p.paths)}。`,
    rewindUndone: () => "巻き戻しを取り消しました。",
    rewindUndoneKeeping: (p) =>
      `巻き戻しを取り消しました。その後の変更は ${p.ref} として保存してあり、ワークツリーの git で確認できます。`,
    revertUndone: () => "変更の取り消しを元に戻しました。",
    revertOvertaken: (p) =>
      `取り消した行がその後変更されたため、元に戻せません。${cliOrApp(`codiva rewind ${p.id} TURN`, "/rewind")} でターン単位で戻せます。`,
    untrusted: (p) =>
      `このリポジトリには自動で実行されるコードがあり (${some(p.sources)})、現在の内容はまだ信頼されていません。内容を確認して ${command("trust")} で信頼してください。`,
    untrustedWorktree: (p) =>
      `このセッションのワークツリーには自動で実行されるコードがあり (${some(p.sources)})、まだ信頼されていません。内容を確認して ${command("trust")} で信頼し、${command("resume", p.id)} で再開してください。`,
    trustOutdated: () => "確認中にコードが変更されたため、信頼していません。もう一度確認してください。",
    noRulePossible: () =>
      "この要求はルールにできません。ルールにできるのは単純なコマンド、ファイル、ツールのいずれか 1 つです。今回だけ許可してください。",
    noSuchRule: (p) => `このリポジトリにルール ${p.rule} はありません。${command("rules")} で一覧を確認してください。`,
  },
);
