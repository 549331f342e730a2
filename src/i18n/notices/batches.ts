import { cliOrApp, command, nameEn, nameJa } from "../audience.ts";
import { catalogue } from "../language.ts";
import { filesEn, filesJa } from "./landing.ts";

type Ids = { ids: readonly string[] };
type Files = { files: readonly string[]; more: number };

const en = ({ ids }: Ids): string => ids.map(nameEn).join(" and ");
const ja = ({ ids }: Ids): string => ids.map(nameJa).join("と");
const undoBatch = (): string => cliOrApp("codiva undo --batch", "/undo batch");

/** Landing several sessions at once, and stacks. */
export const batchNotices = catalogue(
  {
    batchPasses: (p: { base: string }) => `verify passed on the result of merging into ${p.base}. Nothing has landed.`,
    batchFailsAlone: () => "It fails alone.",
    batchFailsWith: (p: Ids) => `It fails together with ${en(p)}.`,
    batchClash: (p: Ids) => `It fails together with ${en(p)}. The log has the output.`,
    batchChangedBy: (p: Ids) => `That was changed by ${en(p)}.`,
    batchConflict: (p: Ids & Files) => `Conflicts with ${en(p)} in ${filesEn(p)}.`,
    batchHeld: (p: { id: string }) => `It lands only together with ${nameEn(p.id)}, which cannot land now.`,
    batchUndoBreaks: (p: { id: string; base: string }) =>
      `Without ${nameEn(p.id)}, ${p.base} fails verify, so nothing was undone. Its log has the output. Undo the whole batch with: ${undoBatch()}`,
    batchUndoOrder: (p: { id: string; last: string }) =>
      `${nameEn(p.last)} landed on top of ${nameEn(p.id)}. Undo that first, or the whole batch with: ${undoBatch()}`,

    stackWaiting: (p: Ids) => `Starts on top of ${en(p)}, once that is finished and green`,
    stackElsewhere: (p: { id: string }) =>
      `A task that is stacked on ${nameEn(p.id)} needs that session's repository and base, and a new branch.`,
    stackFollowed: (p: { sources: readonly string[] }) => `Followed ${p.sources.join(" and ")}.`,
    stackConflict: (p: Files & { id: string }) =>
      `Conflicts with its parent ${nameEn(p.id)} in ${filesEn(p)}. ${cliOrApp("Sync", "Use /sync")} to have the agent resolve them.`,
    stackRewritten: (p: { id: string }) =>
      `Its parent ${nameEn(p.id)} no longer has commits that this work is built on. ${cliOrApp("Sync", "Use /sync")} to have the agent rebase it.`,
    stackRebasing: (p: { id: string }) => `The agent was asked to rebase onto ${nameEn(p.id)} as it is now.`,
    stackParentGone: (p: { id: string; parent: string; base: string }) =>
      `Its parent ${nameEn(p.parent)} was given up. Restore that, or keep only this session's own work with: ${command("base", p.id)} ${p.base}`,
    stackParentHasNoPr: (p: { id: string; parent: string }) =>
      `Its parent ${nameEn(p.parent)} has no open pull request to stack on. Open both with: ${command("pr", p.id)}`,
    stackParentPrFirst: (p: { parent: string }) =>
      `This pull request is stacked on that of ${nameEn(p.parent)}. Merge that one first.`,
    stackRetargeted: (p: { number: number; base: string }) => `Pull request #${p.number} now targets ${p.base}.`,
  },
  {
    batchPasses: (p) => `${p.base} にマージした結果で verify に成功しました。まだマージはしていません。`,
    batchFailsAlone: () => "単独でも失敗します。",
    batchFailsWith: (p) => `${ja(p)}と合わせると失敗します。`,
    batchClash: (p) => `${ja(p)}と合わせると失敗します。出力はログにあります。`,
    batchChangedBy: (p) => `その箇所は${ja(p)}が変更しました。`,
    batchConflict: (p) => `${filesJa(p)} が${ja(p)}と競合します。`,
    batchHeld: (p) => `${nameJa(p.id)}と一緒でなければマージできませんが、そちらは今マージできません。`,
    batchUndoBreaks: (p) =>
      `${nameJa(p.id)}を除くと ${p.base} が verify に通らないため、取り消していません。出力はログにあります。${undoBatch()} でまとめて取り消せます。`,
    batchUndoOrder: (p) =>
      `${nameJa(p.id)}の後に${nameJa(p.last)}がマージされています。先にそちらを取り消すか、${undoBatch()} でまとめて取り消してください。`,

    stackWaiting: (p) => `${ja(p)}が完了してチェックに通ると、その上で始まります`,
    stackElsewhere: (p) => `${nameJa(p.id)}に積むタスクには、同じリポジトリとベース、新しいブランチが必要です。`,
    stackFollowed: (p) => `${p.sources.join(" と ")} に追従しました。`,
    stackConflict: (p) =>
      `${filesJa(p)} が親の${nameJa(p.id)}と競合します。${cliOrApp("", "/sync で")}同期するとエージェントが解消します。`,
    stackRewritten: (p) =>
      `この作業の土台のコミットが親の${nameJa(p.id)}からなくなりました。${cliOrApp("", "/sync で")}同期するとエージェントがリベースします。`,
    stackRebasing: (p) => `現在の${nameJa(p.id)}の上にリベースするようエージェントに依頼しました。`,
    stackParentGone: (p) =>
      `親の${nameJa(p.parent)}は破棄されました。復元するか、${command("base", p.id)} ${p.base} でこのセッション自身の作業だけを残してください。`,
    stackParentHasNoPr: (p) =>
      `親の${nameJa(p.parent)}に開いているプルリクエストがありません。${command("pr", p.id)} で両方を作成できます。`,
    stackParentPrFirst: (p) =>
      `このプルリクエストは${nameJa(p.parent)}のものの上に積まれています。先にそちらをマージしてください。`,
    stackRetargeted: (p) => `プルリクエスト #${p.number} のマージ先を ${p.base} に変更しました。`,
  },
);
