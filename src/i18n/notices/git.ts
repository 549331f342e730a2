import { catalogue } from "../language.ts";

export const gitNotices = catalogue(
  {
    gitFailed: (p: { command: string; reason: string }) => `git ${p.command} failed: ${p.reason}`,
    gitStopped: () => "git was stopped, since it kept the session waiting. A hook or a filter of yours may hang.",
    notARepository: (p: { path: string; reason: string }) =>
      `${p.path} is not inside a git repository (${p.reason}). Go into one, or make one with: git init`,
  },
  {
    gitFailed: (p) => `git ${p.command} が失敗しました: ${p.reason}`,
    gitStopped: () =>
      "セッションを待たせ続けたため、git を停止しました。フックかフィルターが止まっている可能性があります。",
    notARepository: (p) =>
      `${p.path} は git リポジトリの中ではありません (${p.reason})。リポジトリに移動するか、git init で作成してください。`,
  },
);
