import { catalogue } from "../language.ts";

export const claudeNotices = catalogue(
  {
    claudeBudgetSpent: () =>
      "The session has spent its budget. Raise maxBudgetUsd in the configuration, then send a message.",
    claudeNoAnswer: (p: { message: string }) => `Claude Code did not answer. Run "codiva doctor". ${p.message}`,
    claudeWarning: (p: { message: string }) => `Claude Code: ${p.message}`,
    conversationCompacted: () => "The agent summarised the conversation to make room.",
  },
  {
    claudeBudgetSpent: () =>
      "このセッションは予算を使い切りました。設定の maxBudgetUsd を上げてから、メッセージを送ってください。",
    claudeNoAnswer: (p) => `Claude Code が応答しませんでした。"codiva doctor" を実行してください。${p.message}`,
    claudeWarning: (p) => `Claude Code: ${p.message}`,
    conversationCompacted: () => "エージェントが会話を要約して、コンテキストを空けました。",
  },
);
