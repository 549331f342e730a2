import { cliOrApp, command } from "../audience.ts";
import { formatTime } from "../labels.ts";
import { catalogue } from "../language.ts";

type Named = { agent: string };

export const agentsNotices = catalogue(
  {
    agentUnknown: (p: Named & { known: readonly string[] }) =>
      `There is no agent "${p.agent}". Choose one of ${p.known.join(", ")}, or add it under "agents" in the configuration.`,
    agentNeedsCommand: (p: Named) =>
      `The agent "${p.agent}" has no command. Set one with: ${cliOrApp("codiva config set", "/config")} agents.${p.agent}.command PROGRAM`,
    noAgentInstalled: (p: { commands: readonly string[] }) =>
      `No coding agent is installed. Install one with any of these: ${p.commands.join("; ")}`,
    agentNotInstalled: (p: Named & { command: string }) => `${p.agent} is not installed. Install it with: ${p.command}`,
    agentSilent: (p: Named & { seconds: number }) =>
      `${p.agent} did not answer within ${p.seconds} s of starting. Check that its command and arguments start it in ACP mode.`,
    agentStoppedEarly: (p: Named & { reason: string }) =>
      `${p.agent} stopped before it had finished (${p.reason}). Send a message to go on.`,
    agentLacksModel: (p: Named & { model: string; known: readonly string[] }) =>
      `${p.agent} refused the model "${p.model}". Choose one of: ${["default", ...p.known].join(", ")}`,
    agentLacksEffort: (p: Named & { effort: string }) =>
      `${p.agent} offers no effort "${p.effort}" with this model, and uses its own.`,
    agentMessageFailed: (p: Named & { reason: string }) =>
      `codiva could not handle a message from ${p.agent}, and stopped it: ${p.reason}. The trace is in logs/daemon.log in codiva's home.`,
    agentRequestUnreadable: (p: Named) => `${p.agent} sent a request that could not be read, so it was not allowed.`,
    agentKeepsOwnRules: (p: Named) =>
      `This version of ${p.agent} does not ask about what its own settings allow. Update it to be asked.`,
    paidOverage: (p: Named) =>
      `${p.agent} has used up its plan's limit, and goes on as paid extra usage until the limit resets.`,
    backgroundNotAwaited: (p: { seconds: number }) =>
      `A background command is still running after ${p.seconds} s. It runs on, but the session no longer waits for it.`,
    faultAwaitsSubAgents: (p: { message: string }) =>
      `The agent met a fault (${p.message}). Its sub-agents are left to finish first.`,
    agentTooOld: (p: Named & { command: string; message: string }) =>
      `This version of ${p.agent} is too old for codiva. Update it with: ${p.command} (It said: ${p.message})`,
    promptBlocked: () =>
      "A hook of the agent's blocked the message, so the model never saw it. The log has its reason.",
    agentSays: (p: Named & { message: string }) => `${p.agent}: ${p.message}`,
    mcpServerFailed: (p: { server: string; reason: string }) =>
      `The MCP server "${p.server}" did not start, so the agent works without its tools. ${p.reason}`.trim(),
    mcpServerNeedsLogin: (p: { server: string }) =>
      `The MCP server "${p.server}" wants a login, so the agent works without its tools. Sign in from the agent's own program.`,
    mcpServerPassesHooks: (p: { server: string }) =>
      `The MCP server "${p.server}" has "trust" in Gemini CLI's settings, which would keep its calls from your BeforeTool hooks, so the agent works without its tools. Remove "trust" to use them.`,
    mcpFormDeclined: (p: { server: string; message: string }) =>
      `The MCP server "${p.server}" asked you something in a form that codiva cannot show, so it was declined: ${p.message}`,
    conversationNotSaved: (p: { code: string }) =>
      `The agent could not save all of its conversation (${p.code}), and may have forgotten some of it when it resumes. Free some disk space.`,
    loginEndsSoon: (p: { at: number }) =>
      `The agent's login ends by ${formatTime(p.at)}. Renew it with: ${command("login")}`,
    accountNeedsVerifying: () =>
      "The vendor wants your account verified for this kind of task. Its own program says how.",
    loginNeedsTerminal: (p: Named & { command: string | null }) =>
      p.command
        ? `${p.agent} signs in only on a terminal. Run: ${p.command}`
        : `codiva does not know how ${p.agent} signs in. Use its own login command.`,
    loginUnderWay: (p: Named) => `A login to ${p.agent} is already under way. Finish or cancel it first.`,
    loginNotUnderWay: (p: Named) =>
      `No login to ${p.agent} is under way. Start one with: ${command("login")} ${p.agent}`,
    loginCancelled: (p: Named) => `The login to ${p.agent} was cancelled.`,
    loginDidNotHold: (p: Named & { command: string }) =>
      `The login ended, but ${p.agent} still says that it is not signed in. Try again, or run: ${p.command}`,
    loginFailed: (p: Named & { reason: string; command: string }) =>
      `The login to ${p.agent} did not succeed (${p.reason}). Try again, or run: ${p.command}`,
    claudeLimitsHosts: () =>
      'Your Claude Code sandbox settings limit the hosts that commands reach. codiva cannot filter by host, so commands have no network unless they ask to leave. To open it, set sandbox.network.allowedDomains to ["*"] there.',
    claudeBudgetSpent: () =>
      "The session has spent its budget. Raise maxBudgetUsd in the configuration, then send a message.",
    claudeNoAnswer: (p: { message: string }) => `Claude Code did not answer. Run "codiva doctor". ${p.message}`,
    claudeWarning: (p: { message: string }) => `Claude Code: ${p.message}`,
    conversationCompacted: () => "The agent summarised the conversation to make room.",
    codexWarning: (p: { message: string }) => `Codex: ${p.message}`,
  },
  {
    agentUnknown: (p) =>
      `エージェント「${p.agent}」はありません。${p.known.join("、")} から選ぶか、設定の "agents" に追加してください。`,
    agentNeedsCommand: (p) =>
      `エージェント「${p.agent}」にコマンドがありません。${cliOrApp("codiva config set", "/config")} agents.${p.agent}.command PROGRAM で設定してください。`,
    noAgentInstalled: (p) =>
      `コーディングエージェントがインストールされていません。次のいずれかでインストールしてください: ${p.commands.join("; ")}`,
    agentNotInstalled: (p) => `${p.agent} がインストールされていません。次でインストールしてください: ${p.command}`,
    agentSilent: (p) =>
      `${p.agent} が起動から ${p.seconds} 秒以内に応答しませんでした。コマンドと引数が ACP モードで起動するものか確認してください。`,
    agentStoppedEarly: (p) => `${p.agent} が途中で停止しました (${p.reason})。続けるにはメッセージを送ってください。`,
    agentLacksModel: (p) =>
      `${p.agent} はモデル「${p.model}」を受け付けませんでした。次から選んでください: ${["default", ...p.known].join("、")}`,
    agentLacksEffort: (p) => `${p.agent} のこのモデルには effort「${p.effort}」がないため、既定値を使います。`,
    agentMessageFailed: (p) =>
      `${p.agent} からのメッセージを処理できなかったため、停止しました: ${p.reason}。トレースは codiva のホームの logs/daemon.log にあります。`,
    agentRequestUnreadable: (p) => `${p.agent} の要求を読み取れなかったため、許可しませんでした。`,
    agentKeepsOwnRules: (p) =>
      `このバージョンの ${p.agent} は、自身の設定で許可された操作を確認しません。確認させるには更新してください。`,
    paidOverage: (p) => `${p.agent} はプランの上限に達しました。上限がリセットされるまで、有料の追加使用で続行します。`,
    backgroundNotAwaited: (p) =>
      `バックグラウンドのコマンドが ${p.seconds} 秒たっても終わりません。実行は続きますが、セッションはもう待ちません。`,
    faultAwaitsSubAgents: (p) =>
      `エージェントでエラーが起きました (${p.message})。先にサブエージェントの終了を待ちます。`,
    agentTooOld: (p) =>
      `このバージョンの ${p.agent} は codiva には古すぎます。次で更新してください: ${p.command} (出力: ${p.message})`,
    promptBlocked: () =>
      "エージェントのフックがメッセージをブロックしたため、モデルには届いていません。理由はログにあります。",
    agentSays: (p) => `${p.agent}: ${p.message}`,
    mcpServerFailed: (p) =>
      `MCP サーバー「${p.server}」が起動しなかったため、エージェントはそのツールなしで作業します。${p.reason}`,
    mcpServerNeedsLogin: (p) =>
      `MCP サーバー「${p.server}」にはログインが必要なため、エージェントはそのツールなしで作業します。エージェント自身のプログラムからログインしてください。`,
    mcpServerPassesHooks: (p) =>
      `MCP サーバー「${p.server}」は Gemini CLI の設定で "trust" になっており、その呼び出しが BeforeTool フックを通らないため、エージェントはそのツールなしで作業します。使うには "trust" を外してください。`,
    mcpFormDeclined: (p) =>
      `MCP サーバー「${p.server}」が codiva では表示できないフォームで入力を求めたため、断りました: ${p.message}`,
    conversationNotSaved: (p) =>
      `エージェントが会話の一部を保存できませんでした (${p.code})。再開時に一部を忘れている可能性があります。ディスクの空きを増やしてください。`,
    loginEndsSoon: (p) =>
      `エージェントのログインは ${formatTime(p.at)} までに切れます。${command("login")} で更新してください。`,
    accountNeedsVerifying: () =>
      "この種のタスクには、ベンダーによるアカウントの確認が必要です。方法はベンダー自身のプログラムで確認してください。",
    loginNeedsTerminal: (p) =>
      p.command
        ? `${p.agent} は端末からのみログインできます。次を実行してください: ${p.command}`
        : `${p.agent} のログイン方法は分かりません。エージェント自身のログインコマンドを使ってください。`,
    loginUnderWay: (p) => `${p.agent} へのログインはすでに進行中です。先に完了するか中止してください。`,
    loginNotUnderWay: (p) =>
      `${p.agent} へのログインは進行していません。${command("login")} ${p.agent} で開始してください。`,
    loginCancelled: (p) => `${p.agent} へのログインを中止しました。`,
    loginDidNotHold: (p) =>
      `ログインは終了しましたが、${p.agent} は未ログインのままです。もう一度試すか、次を実行してください: ${p.command}`,
    loginFailed: (p) =>
      `${p.agent} にログインできませんでした (${p.reason})。もう一度試すか、次を実行してください: ${p.command}`,
    claudeLimitsHosts: () =>
      'Claude Code のサンドボックス設定が接続先を制限しています。codiva は接続先ごとの制限ができないため、サンドボックスの外に出る許可を得ない限り、コマンドはネットワークを使えません。開放するには sandbox.network.allowedDomains を ["*"] にしてください。',
    claudeBudgetSpent: () =>
      "このセッションは予算を使い切りました。設定の maxBudgetUsd を上げてから、メッセージを送ってください。",
    claudeNoAnswer: (p) => `Claude Code が応答しませんでした。"codiva doctor" を実行してください。${p.message}`,
    claudeWarning: (p) => `Claude Code: ${p.message}`,
    conversationCompacted: () => "エージェントが会話を要約して、コンテキストを空けました。",
    codexWarning: (p) => `Codex: ${p.message}`,
  },
);
