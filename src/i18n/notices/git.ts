import { catalogue } from "../language.ts";

export const gitNotices = catalogue(
  {
    gitFailed: (p: { command: string; reason: string }) => `git ${p.command} failed: ${p.reason}`,
    gitTooOld: (p: { needs: string }) =>
      `This git is too old. Install git ${p.needs} or later. On Ubuntu 22.04, it is in ppa:git-core/ppa.`,
    gitStopped: () => "git was stopped, since it kept the session waiting. A hook or a filter of yours may hang.",
    notARepository: (p: { path: string; reason: string }) =>
      `${p.path} is not inside a git repository (${p.reason}). Go into one, or make one with: git init`,
  },
  {
    gitFailed: (p) => `git ${p.command} が失敗しました: ${p.reason}`,
    gitTooOld: (p) =>
      `git が古すぎます。git ${p.needs} 以降をインストールしてください。Ubuntu 22.04 では ppa:git-core/ppa にあります。`,
    gitStopped: () =>
      "セッションを待たせ続けたため、git を停止しました。フックかフィルターが止まっている可能性があります。",
    notARepository: (p) =>
      `${p.path} は git リポジトリの中ではありません (${p.reason})。リポジトリに移動するか、git init で作成してください。`,
  },
);
