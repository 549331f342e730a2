import { catalogue } from "../language.ts";

export const gitNotices = catalogue(
  {
    gitFailed: (p: { command: string; reason: string }) => `git ${p.command} failed: ${p.reason}`,
    notARepository: (p: { path: string; reason: string }) =>
      `${p.path} is not inside a git repository (${p.reason}). Go into one, or make one with: git init`,
  },
  {
    gitFailed: (p) => `git ${p.command} が失敗しました: ${p.reason}`,
    notARepository: (p) =>
      `${p.path} は git リポジトリの中ではありません (${p.reason})。リポジトリに移動するか、git init で作成してください。`,
  },
);
