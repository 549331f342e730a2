import type { Alert } from "../model/alerts.ts";
import type { PullRequestState } from "../model/pull-request.ts";
import type { Row } from "../model/row.ts";
import type { LandingState, Stage, VerifyState } from "../model/session.ts";
import type { Until } from "../model/settings.ts";
import type { Group, Status } from "../model/status.ts";
import { catalogue } from "./language.ts";

interface Labels {
  status: Record<Status, string>;
  group: Record<Group, string>;
  pr: Record<PullRequestState, string>;
  verify: Record<VerifyState, string>;
  landing: Record<LandingState, string>;
  stage: Record<Stage, string>;
  until: Record<Until, string>;
  alert: Record<Alert, string>;
  takenOver: string;
  blocked: string;
  step(current: number, total: number): string;
}

export const labels = catalogue<Labels>(
  {
    status: {
      queued: "Queued",
      creating: "Creating",
      running: "Running",
      awaiting_permission: "Needs permission",
      awaiting_input: "Needs an answer",
      completed: "Completed",
      interrupted: "Interrupted",
      rate_limited: "Rate limited",
      needs_login: "Needs login",
      failed: "Failed",
      conflict: "Conflict",
      merged: "Merged",
      discarded: "Discarded",
    },
    group: { needs_you: "Needs you", working: "Working", ready: "Ready", stopped: "Stopped", done: "Done" },
    pr: {
      checking: "checking",
      unavailable: "could not check",
      mergeable: "mergeable",
      checks_running: "checks running",
      checks_failed: "checks failed",
      conflicting: "conflicting",
      changes_requested: "changes requested",
      review_required: "review required",
      queued: "in the merge queue",
      merged: "merged",
      closed: "closed",
    },
    verify: { running: "verifying", passed: "verify passed", failed: "verify failed", stale: "verify stale" },
    landing: { queued: "Waiting to land", building: "Merging", verifying: "Verifying merge", moving: "Landing" },
    stage: { verify: "Verifying", review: "In review", repair: "Repairing", land: "Landing", pr: "Pull request" },
    until: { turn: "the turn ends", green: "it is green", landed: "it has landed", pr: "its pull request is ready" },
    alert: {
      needs_you: "Needs you",
      completed: "Completed",
      landed: "Landed",
      failed: "Failed",
      interrupted: "Interrupted",
    },
    takenOver: "Taken over",
    blocked: "Blocked",
    step: (current, total) => `Step ${current}/${total}`,
  },
  {
    status: {
      queued: "順番待ち",
      creating: "準備中",
      running: "実行中",
      awaiting_permission: "許可待ち",
      awaiting_input: "回答待ち",
      completed: "完了",
      interrupted: "中断",
      rate_limited: "利用制限中",
      needs_login: "要ログイン",
      failed: "失敗",
      conflict: "競合",
      merged: "マージ済み",
      discarded: "破棄済み",
    },
    group: { needs_you: "要対応", working: "作業中", ready: "確認待ち", stopped: "停止中", done: "終了" },
    pr: {
      checking: "確認中",
      unavailable: "確認できません",
      mergeable: "マージ可能",
      checks_running: "チェック実行中",
      review_required: "レビュー待ち",
      queued: "マージキューで待機中",
      checks_failed: "チェック失敗",
      conflicting: "競合あり",
      changes_requested: "変更要求あり",
      merged: "マージ済み",
      closed: "クローズ",
    },
    verify: { running: "検証中", passed: "検証成功", failed: "検証失敗", stale: "要再検証" },
    landing: { queued: "マージ待ち", building: "マージ中", verifying: "マージ検証中", moving: "反映中" },
    stage: { verify: "検証中", review: "レビュー中", repair: "修正中", land: "マージ中", pr: "PR 確認中" },
    until: { turn: "ターンの終了", green: "合格", landed: "マージ", pr: "プルリクエストの準備完了" },
    alert: {
      needs_you: "対応が必要です",
      completed: "完了しました",
      landed: "マージしました",
      failed: "失敗しました",
      interrupted: "中断しました",
    },
    takenOver: "手動で操作中",
    blocked: "問題あり",
    step: (current, total) => `ステップ ${current}/${total}`,
  },
);

/** While a session with a plan runs, this is its progress: items done over all items. */
export function statusLabel(row: Pick<Row, "status" | "progress" | "landing" | "stage" | "round" | "pending">): string {
  if (row.landing) return labels().landing[row.landing];
  if (row.stage && !row.pending)
    return labels().stage[row.stage] + (row.round ? ` ${row.round.number}/${row.round.of}` : "");
  if (row.status === "running" && row.progress) return labels().step(row.progress.done, row.progress.total);
  return labels().status[row.status];
}

export function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  const padded = (rest: number): string => String(rest % 60).padStart(2, "0");
  return minutes < 60 ? `${minutes}m${padded(seconds)}s` : `${Math.floor(minutes / 60)}h${padded(minutes)}m`;
}

/** In its largest unit alone, so that it fits three columns. */
export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return minutes === 0 ? `${Math.floor(ms / 1000)}s` : `${minutes}m`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.min(99, Math.floor(minutes / 1440))}d`;
}

export const formatCost = (usd: number): string => (usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`);

export function formatCount(n: number): string {
  if (n < 1000) return String(n);
  return n < 999_950 ? `${(n / 1000).toFixed(1)}k` : `${(n / 1_000_000).toFixed(1)}M`;
}

/** Local time, with the date unless it is today. */
export function formatTime(at: number, now = Date.now()): string {
  const date = new Date(at);
  const padded = (n: number): string => String(n).padStart(2, "0");
  const time = `${padded(date.getHours())}:${padded(date.getMinutes())}`;
  if (date.toDateString() === new Date(now).toDateString()) return time;
  return `${date.getFullYear()}-${padded(date.getMonth() + 1)}-${padded(date.getDate())} ${time}`;
}
