import { command, nameEn, nameJa } from "../audience.ts";
import { formatTime } from "../labels.ts";
import { catalogue, count } from "../language.ts";

interface Files {
  files: readonly string[];
  more: number;
}
interface Round {
  number: number;
  of: number;
}

const en = ({ files, more }: Files): string => files.join(", ") + (more > 0 ? ` and ${more} more` : "");
const ja = ({ files, more }: Files): string => files.join("、") + (more > 0 ? ` ほか ${more} 件` : "");

export const pipelineNotices = catalogue(
  {
    untilUnchecked: () => "Nothing would check this work before it lands. Set verify, or choose a reviewer.",
    untilInRace: (p: { id: string }) => `A racer goes no further than green. Pick it first: ${command("pick", p.id)}`,
    untilEnded: (p: { id: string; until: string }) =>
      `It no longer goes on by itself. To let it again: ${command("until", p.id)} ${p.until}`,
    sentBack: (p: Round) => `Repair ${p.number} of ${p.of}:`,
    repairsUsedUp: (p: { rounds: number }) =>
      p.rounds === 0 ? "Not repaired, since maxRepairs is 0:" : `Stopped after ${count(p.rounds, "repair")}:`,
    repairChangedNothing: () => "Stopped, since the last repair changed nothing:",
    retryingLater: (p: Round & { seconds: number }) =>
      `Trying again${p.seconds > 0 ? ` in ${p.seconds} s` : ""} (${p.number} of ${p.of}).`,
    retriesUsedUp: (p: { tries: number }) => `Gave up after ${count(p.tries, "more try", "more tries")}:`,
    outputSays: (p: { line: string }) => `It says: ${p.line}`,
    nothingChanged: () => "It changed no file.",
    agentAsks: (p: { question: string }) => `The agent asks: ${p.question}`,
    landsAfterParent: (p: { parent: string }) => `Green. It lands once ${nameEn(p.parent)} has.`,
    heldVerify: (p: Files) => `Held for you: it changes how verify is defined (${en(p)}).`,
    heldCodivaConfig: (p: Files) => `Held for you: it changes codiva's configuration (${en(p)}).`,
    heldAgentConfig: (p: Files) => `Held for you: it changes the agents' configuration (${en(p)}).`,
    heldCiConfig: (p: Files) => `Held for you: it changes the configuration of CI or hooks (${en(p)}).`,
    heldDeletedTests: (p: Files) => `Held for you: it deletes test files (${en(p)}).`,
    waitingOnOverage: (p: { agent: string; at: number | null }) =>
      `Waiting${p.at ? ` until ${formatTime(p.at)}` : ""}: ${p.agent} is on paid overage, and nobody asked for this turn.`,
    waitingOnReserve: (p: { agent: string; reserve: number; at: number | null }) =>
      `Waiting${p.at ? ` until ${formatTime(p.at)}` : ""}: the last ${p.reserve}% of ${p.agent}'s usage is kept for you (usageReserve).`,
    waitingOnMemory: () => "Waiting: this machine is short of memory.",
    prChecksFailed: (p: { number: number }) => `The checks of #${p.number} failed.`,
    prConflicts: (p: { number: number }) => `#${p.number} conflicts with its base.`,
    prChecksEndless: (p: { number: number; hours: number }) =>
      `#${p.number} is still not green after ${p.hours} hours.`,
    reviewing: (p: { agent: string }) => `${p.agent} is reviewing.`,
    reviewed: (p: { agent: string; findings: number; blocking: number }) =>
      p.findings === 0
        ? `${p.agent} reviewed it and found nothing.`
        : `${p.agent} reviewed it: ${count(p.findings, "finding")}, ${p.blocking || "none"} blocking.`,
    reviewBlocks: (p: { agent: string; path: string; line: number; text: string; more: number }) =>
      `${p.agent} blocks it at ${p.path}:${p.line}${p.more > 0 ? ` (and ${p.more} more)` : ""}: ${p.text}`,
    reviewFailed: () => "The review failed, which is no approval:",
    reviewOutdated: () => "The files changed while they were being reviewed.",
    reviewCutShort: () => "The review was stopped before it had a result.",
    reviewNoOtherAgent: (p: { agent: string }) =>
      `No agent of another vendor is signed in. Sign in to one, or name the reviewer, which may be ${p.agent} itself.`,
    sideAgentNoReport: (p: { agent: string }) => `${p.agent} ended without handing in a report.`,
    sideAgentSilent: (p: { agent: string; seconds: number }) => `${p.agent} gave no sign for ${p.seconds} seconds.`,
    judgeNeedsRest: (p: { id: string }) =>
      `Session ${nameEn(p.id)} is still at work. Judge the race when all racers have stopped.`,
    raceJudged: (p: { agent: string; keep: string }) => `${p.agent} judged the race, and would keep ${p.keep}.`,
  },
  {
    untilUnchecked: () =>
      "マージの前にこの作業を確認するものがありません。verify を設定するか、レビュアーを指定してください。",
    untilInRace: (p) => `レース中のセッションは green までしか進みません。先に選んでください: ${command("pick", p.id)}`,
    untilEnded: (p) => `自動での続行をやめました。再開するには: ${command("until", p.id)} ${p.until}`,
    sentBack: (p) => `修正 ${p.number}/${p.of}:`,
    repairsUsedUp: (p) =>
      p.rounds === 0 ? "maxRepairs が 0 のため修正しません:" : `${p.rounds} 回の修正の後に止めました:`,
    repairChangedNothing: () => "直前の修正で何も変わらなかったため止めました:",
    retryingLater: (p) => `${p.seconds > 0 ? `${p.seconds} 秒後に` : ""}再試行します (${p.number}/${p.of})。`,
    retriesUsedUp: (p) => `${p.tries} 回の再試行の後に止めました:`,
    outputSays: (p) => `出力: ${p.line}`,
    nothingChanged: () => "ファイルの変更はありません。",
    agentAsks: (p) => `エージェントからの質問: ${p.question}`,
    landsAfterParent: (p) => `合格しました。${nameJa(p.parent)}のマージ後にマージします。`,
    heldVerify: (p) => `確認待ち: verify の定義を変更しています (${ja(p)})。`,
    heldCodivaConfig: (p) => `確認待ち: codiva の設定を変更しています (${ja(p)})。`,
    heldAgentConfig: (p) => `確認待ち: エージェントの設定を変更しています (${ja(p)})。`,
    heldCiConfig: (p) => `確認待ち: CI またはフックの設定を変更しています (${ja(p)})。`,
    heldDeletedTests: (p) => `確認待ち: テストファイルを削除しています (${ja(p)})。`,
    waitingOnOverage: (p) =>
      `${p.at ? `${formatTime(p.at)} まで` : ""}待機中: ${p.agent} は超過課金中のため、自動のターンを始めません。`,
    waitingOnReserve: (p) =>
      `${p.at ? `${formatTime(p.at)} まで` : ""}待機中: ${p.agent} の利用枠の残り ${p.reserve}% は使わずに残します (usageReserve)。`,
    waitingOnMemory: () => "待機中: このマシンのメモリが不足しています。",
    prChecksFailed: (p) => `#${p.number} のチェックが失敗しました。`,
    prConflicts: (p) => `#${p.number} はベースと競合しています。`,
    prChecksEndless: (p) => `#${p.number} は ${p.hours} 時間たってもチェックが通っていません。`,
    reviewing: (p) => `${p.agent} がレビューしています。`,
    reviewed: (p) =>
      p.findings === 0
        ? `${p.agent} がレビューしました。指摘はありません。`
        : `${p.agent} がレビューしました。指摘 ${p.findings} 件、うち要修正 ${p.blocking} 件。`,
    reviewBlocks: (p) =>
      `${p.agent} の要修正の指摘 ${p.path}:${p.line}${p.more > 0 ? ` (ほか ${p.more} 件)` : ""}: ${p.text}`,
    reviewFailed: () => "レビューが失敗したため、承認とはみなしません:",
    reviewOutdated: () => "レビュー中にファイルが変わりました。",
    reviewCutShort: () => "レビューは結果が出る前に止まりました。",
    reviewNoOtherAgent: (p) =>
      `別のベンダーのエージェントがログインしていません。ログインするか、レビュアーを指定してください (${p.agent} 自身も指定できます)。`,
    sideAgentNoReport: (p) => `${p.agent} は報告を提出せずに終了しました。`,
    sideAgentSilent: (p) => `${p.agent} から ${p.seconds} 秒間応答がありません。`,
    judgeNeedsRest: (p) => `${nameJa(p.id)}はまだ作業中です。全員が止まってから判定してください。`,
    raceJudged: (p) => `${p.agent} がレースを判定し、${p.keep} を推しています。`,
  },
);
