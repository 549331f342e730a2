import { catalogue, count } from "../language.ts";

export const logWords = catalogue(
  {
    queued: "queued",
    cancelled: "not sent",
    images: (n: number) => count(n, "image"),
    thinking: "Thinking",
    tool: {
      waiting: "waiting",
      running: "running",
      done: "",
      failed: "failed",
      denied: "denied",
      cancelled: "cancelled",
    },
    lines: (n: number) => count(n, "line"),
    more: (key: string) => `… ${key} or a click shows all`,
    linesBelow: (n: number, key: string) => `↓ ${count(n, "line")} to the latest (${key})`,
    entriesBelow: (n: number, key: string) => `↓ ${count(n, "entry", "entries")} to the latest (${key})`,
    farBelow: (n: number, key: string) => `↓ over ${n} lines to the latest (${key})`,
  },
  {
    queued: "送信待ち",
    cancelled: "未送信",
    images: (n) => `画像 ${n} 枚`,
    thinking: "思考",
    tool: { waiting: "待機中", running: "実行中", done: "", failed: "失敗", denied: "拒否", cancelled: "中止" },
    lines: (n) => `${n} 行`,
    more: (key) => `… ${key} かクリックですべて表示`,
    linesBelow: (n, key) => `↓ 最新まで ${n} 行 (${key})`,
    entriesBelow: (n, key) => `↓ 最新まで ${n} 件 (${key})`,
    farBelow: (n, key) => `↓ 最新まで ${n} 行以上 (${key})`,
  },
);
