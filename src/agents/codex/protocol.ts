// Generated from `codex app-server generate-ts` by scripts/codex-types.ts. Do not edit.
export type AbsolutePathBuf = string;
export type Account =
  { type: "apiKey" } | { type: "chatgpt"; planType: PlanType } | { type: "amazonBedrock" } | { type: "gcp" };
export type AccountRateLimitsUpdatedNotification = { rateLimits: RateLimitSnapshot };
export type AdditionalPermissionProfile = unknown;
export type AgentMessageDeltaNotification = { threadId: string; turnId: string; itemId: string; delta: string };
export type ApprovalsReviewer = "user" | "auto_review" | "guardian_subagent";
export type AskForApproval =
  | "untrusted"
  | "on-request"
  | {
      granular: {
        sandbox_approval: boolean;
        rules: boolean;
        skill_approval: boolean;
        request_permissions: boolean;
        mcp_elicitations: boolean;
      };
    }
  | "never";
export type AsyncUserInputQuestion = { title: string; options: Array<string> | null };
export type AuthRecoveryNotification = { threadId: string; turnId: string; provider: string; message: string };
export type ByteRange = { start: number; end: number };
export type ClientInfo = { name: string; title: string | null; version: string };
export type CodexErrorInfo =
  | "contextWindowExceeded"
  | "sessionBudgetExceeded"
  | "usageLimitExceeded"
  | "apiKeySpendLimitExceeded"
  | "projectSpendLimitExceeded"
  | "organizationSpendLimitExceeded"
  | "rateLimitExceeded"
  | "flexUnavailable"
  | "serverOverloaded"
  | "modelNotFound"
  | "policyCapacityUnavailable"
  | "inferenceHookDenied"
  | "cyberPolicy"
  | "bioPolicy"
  | "misalignmentPolicyViolation"
  | "tooManyDenials"
  | { httpConnectionFailed: { httpStatusCode: number | null } }
  | { responseStreamConnectionFailed: { httpStatusCode: number | null } }
  | "internalServerError"
  | "unauthorized"
  | "badRequest"
  | "threadRollbackFailed"
  | "sandboxError"
  | { responseStreamDisconnected: { httpStatusCode: number | null } }
  | { responseTooManyFailedAttempts: { httpStatusCode: number | null } }
  | { activeTurnNotSteerable: { turnKind: NonSteerableTurnKind } }
  | "other"
  | string
  | { [key: string]: unknown };
export type CollabAgentTool = string;
export type CollabAgentToolCallStatus = "inProgress" | "completed" | "failed" | "interrupted";
export type CommandExecResponse = { exitCode: number; stdout: string; stderr: string };
export type CommandExecutionApprovalKind = "command" | "humanCommand" | "writeStdin";
export type CommandExecutionRequestApprovalParams = {
  kind: CommandExecutionApprovalKind;
  threadId: string;
  turnId: string;
  itemId: string;
  reason?: string | null;
  networkApprovalContext?: NetworkApprovalContext | null;
  command?: string | null;
  cwd?: LegacyAppPathString | null;
  additionalPermissions?: AdditionalPermissionProfile | null;
};
export type CommandExecutionSource = "agent" | "userShell" | "unifiedExecStartup" | "unifiedExecInteraction";
export type CommandExecutionStatus = "inProgress" | "completed" | "failed" | "declined";
export type ConfigWarningNotification = { summary: string; details: string | null; path?: string };
export type CreditsSnapshot = { hasCredits: boolean; unlimited: boolean };
export type DynamicToolCallStatus = "inProgress" | "completed" | "failed";
export type ErrorNotification = { error: TurnError; willRetry: boolean; threadId: string; turnId: string };
export type FileChangeRequestApprovalParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  reason?: string | null;
};
export type FileUpdateChange = { path: string; kind: PatchChangeKind; diff: string };
export type FunctionCallOutputBody = unknown;
export type GatewayOAuthChangedNotification = {
  authUrl: string | null;
  status: GatewayOAuthStatus;
  error: string | null;
};
export type GatewayOAuthStatus = "notReady" | "started" | "succeeded" | "failed";
export type GetAccountRateLimitsResponse = {
  rateLimits: RateLimitSnapshot;
  rateLimitsByLimitId: { [key in string]?: RateLimitSnapshot } | null;
};
export type GetAccountResponse = { account: Account | null; requiresOpenaiAuth: boolean };
export type HookCompletedNotification = { threadId: string; turnId: string | null; run: HookRunSummary };
export type HookErrorInfo = { path: string; message: string };
export type HookEventName =
  | "preModelRequest"
  | "postModelRequest"
  | "preToolUse"
  | "permissionRequest"
  | "postToolUse"
  | "preCompact"
  | "postCompact"
  | "sessionStart"
  | "sessionEnd"
  | "userPromptSubmit"
  | "subagentStart"
  | "subagentStop"
  | "stop"
  | "interrupt";
export type HookMetadata = {
  key: string;
  eventName: HookEventName;
  matcher: string | null;
  timeoutSec: bigint;
  sourcePath: AbsolutePathBuf;
  source: HookSource;
  enabled: boolean;
  currentHash: string;
  trustStatus: HookTrustStatus;
} & (
  | { command: string; async: boolean }
  | { server: string; tool: string }
  | { handlerType: "prompt" }
  | { handlerType: "agent" }
);
export type HookOutputEntry = { kind: HookOutputEntryKind; text: string };
export type HookOutputEntryKind = "warning" | "stop" | "feedback" | "context" | "error";
export type HookRunStatus = "running" | "completed" | "failed" | "blocked" | "stopped";
export type HookRunSummary = {
  id: string;
  eventName: HookEventName;
  scope: HookScope;
  sourcePath: LegacyAppPathString;
  source: HookSource;
  status: HookRunStatus;
  entries: Array<HookOutputEntry>;
};
export type HookScope = "thread" | "turn";
export type HookSource =
  | "system"
  | "user"
  | "project"
  | "mdm"
  | "sessionFlags"
  | "plugin"
  | "cloudRequirements"
  | "cloudManagedConfig"
  | "legacyManagedConfigFile"
  | "legacyManagedConfigMdm"
  | "unknown";
export type HookTrustStatus = "managed" | "untrusted" | "trusted" | "modified";
export type HooksListEntry = { cwd: string; hooks: Array<HookMetadata>; errors: Array<HookErrorInfo> };
export type HooksListResponse = { data: Array<HooksListEntry> };
export type ImageGenerationFailure = { type: "usageLimitExceeded"; limitId: string; resetsAt: number | null };
export type ImageGenerationItem = { id: string; status: string; failure: ImageGenerationFailure | null } & (
  | { fileId: string }
  | { result: string }
);
export type InitializeCapabilities = {
  experimentalApi: boolean;
  requestAttestation: boolean;
  optOutNotificationMethods?: Array<string> | null;
};
export type InitializeParams = { clientInfo: ClientInfo; capabilities: InitializeCapabilities | null };
export type InitializeResponse = { userAgent: string; codexHome: AbsolutePathBuf };
export type ItemStartedNotification = { item: ThreadItem; threadId: string; turnId: string };
export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]?: JsonValue } | null;
export type LegacyAppPathString = string;
export type McpElicitationObjectType = "object";
export type McpElicitationPrimitiveSchema = unknown;
export type McpElicitationSchema = {
  type: McpElicitationObjectType;
  properties: { [key in string]?: McpElicitationPrimitiveSchema };
  required?: Array<string>;
};
export type McpServerElicitationAction = "accept" | "decline" | "cancel";
export type McpServerElicitationRequestParams = { threadId: string; turnId: string | null; serverName: string } & (
  | { mode: "openai/userVerification"; _meta: JsonValue | null; title: string; description: string }
  | { mode: "form"; _meta: JsonValue | null; message: string; requestedSchema: McpElicitationSchema }
  | { mode: "openai/form"; _meta: JsonValue | null; message: string; requestedSchema: JsonValue }
  | { mode: "openaiForm"; _meta: JsonValue | null; message: string; requestedSchema: JsonValue }
  | { mode: "url"; _meta: JsonValue | null; message: string; url: string }
);
export type McpServerElicitationRequestResponse = {
  action: McpServerElicitationAction;
  content: JsonValue | null;
  _meta: JsonValue | null;
};
export type McpServerStartupState = "starting" | "ready" | "failed" | "cancelled";
export type McpServerStatusUpdatedNotification = {
  threadId: string | null;
  name: string;
  status: McpServerStartupState;
  error: string | null;
};
export type McpToolCallError = { message: string };
export type McpToolCallResult = { content: Array<JsonValue>; _meta: JsonValue | null };
export type McpToolCallStatus = "inProgress" | "completed" | "failed";
export type Model = {
  id: string;
  model: string;
  displayName: string;
  description: string;
  hidden: boolean;
  isDefault: boolean;
};
export type ModelListResponse = { data: Array<Model>; nextCursor: string | null };
export type ModelRerouteReason = "highRiskCyberActivity";
export type ModelReroutedNotification = {
  threadId: string;
  turnId: string;
  toModel: string;
  reason: ModelRerouteReason;
};
export type NetworkAccess = "restricted" | "enabled";
export type NetworkApprovalContext = { host: string; protocol: NetworkApprovalProtocol };
export type NetworkApprovalProtocol = "http" | "https" | "socks5Tcp" | "socks5Udp";
export type NonSteerableTurnKind = "review" | "compact";
export type PatchApplyStatus = "inProgress" | "completed" | "failed" | "declined";
export type PatchChangeKind = { type: "add" } | { type: "delete" } | { type: "update"; move_path: string | null };
export type PermissionsRequestApprovalParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  cwd: LegacyAppPathString;
  reason: string | null;
  permissions: RequestPermissionProfile;
};
export type PlanType = string;
export type RateLimitSnapshot = {
  limitId: string | null;
  limitName: string | null;
  primary: RateLimitWindow | null;
  secondary: RateLimitWindow | null;
  credits: CreditsSnapshot | null;
  planType: PlanType | null;
};
export type RateLimitWindow = { usedPercent: number; windowDurationMins: number | null; resetsAt: number | null };
export type ReasoningEffort = string;
export type ReasoningSummary = "auto" | "concise" | "detailed" | "none";
export type RequestPermissionProfile = unknown;
export type ReviewStartParams = { threadId: string; target: ReviewTarget };
export type ReviewTarget =
  | { type: "uncommittedChanges" }
  | { type: "baseBranch"; branch: string }
  | { type: "commit"; sha: string; title: string | null }
  | { type: "custom"; instructions: string };
export type SandboxMode = "read-only" | "workspace-write" | "danger-full-access";
export type SandboxPolicy =
  | { type: "dangerFullAccess" }
  | { type: "readOnly"; networkAccess: boolean }
  | { type: "externalSandbox"; networkAccess: NetworkAccess }
  | {
      type: "workspaceWrite";
      writableRoots: Array<AbsolutePathBuf>;
      networkAccess: boolean;
      excludeTmpdirEnvVar: boolean;
      excludeSlashTmp: boolean;
    };
export type SkillErrorInfo = { path: string; message: string };
export type SkillInterface = { displayName?: string; shortDescription?: string };
export type SkillMetadata = {
  name: string;
  description: string;
  shortDescription?: string;
  interface?: SkillInterface;
  path: LegacyAppPathString;
  scope: SkillScope;
  enabled: boolean;
};
export type SkillScope = "user" | "repo" | "system" | "admin";
export type SkillsListEntry = { cwd: string; skills: Array<SkillMetadata>; errors: Array<SkillErrorInfo> };
export type SkillsListResponse = { data: Array<SkillsListEntry> };
export type SleepItem = { id: string };
export type SubAgentActivityKind = "started" | "interacted" | "interrupted" | "completed";
export type TerminalInteractionNotification = { threadId: string; turnId: string; itemId: string; stdin: string };
export type TextElement = { byteRange: ByteRange; placeholder: string | null };
export type ThreadItem = { startedAtMs?: number | null } & (
  | { type: "userMessage"; id: string; content: Array<UserInput> }
  | { type: "hookPrompt"; id: string }
  | { type: "agentMessage"; id: string; text: string; questions: Array<AsyncUserInputQuestion> | null }
  | { type: "functionCallOutput"; id: string; name: string; output: FunctionCallOutputBody }
  | { type: "plan"; id: string; text: string }
  | { type: "reasoning"; id: string; summary: Array<string>; content: Array<string> }
  | {
      type: "commandExecution";
      id: string;
      command: string;
      cwd: LegacyAppPathString;
      source: CommandExecutionSource;
      status: CommandExecutionStatus;
      aggregatedOutput: string | null;
      exitCode: number | null;
    }
  | { type: "fileChange"; id: string; changes: Array<FileUpdateChange>; status: PatchApplyStatus }
  | {
      type: "mcpToolCall";
      id: string;
      server: string;
      tool: string;
      status: McpToolCallStatus;
      arguments: JsonValue;
      result: McpToolCallResult | null;
      error: McpToolCallError | null;
    }
  | { type: "dynamicToolCall"; id: string; tool: string; arguments: JsonValue; status: DynamicToolCallStatus }
  | {
      type: "collabAgentToolCall";
      id: string;
      tool: CollabAgentTool;
      status: CollabAgentToolCallStatus;
      prompt: string | null;
      model: string | null;
    }
  | { type: "subAgentActivity"; model: string | null; id: string; kind: SubAgentActivityKind; agentPath: string }
  | ({ type: "webSearch" } & WebSearchItem)
  | { type: "imageView"; id: string; path: LegacyAppPathString }
  | ({ type: "sleep" } & SleepItem)
  | ({ type: "imageGeneration" } & ImageGenerationItem)
  | { type: "enteredReviewMode"; id: string; review: string }
  | { type: "exitedReviewMode"; id: string; review: string }
  | { type: "contextCompaction"; id: string }
);
export type ThreadStartParams = {
  model?: string | null;
  modelProvider?: string | null;
  cwd?: string | null;
  approvalPolicy?: AskForApproval | null;
  approvalsReviewer?: ApprovalsReviewer | null;
  sandbox?: SandboxMode | null;
  permissions?: string | null;
  config?: { [key in string]?: JsonValue } | null;
  baseInstructions?: string | null;
  developerInstructions?: string | null;
  ephemeral?: boolean | null;
  environments?: Array<TurnEnvironmentParams> | null;
};
export type ThreadTokenUsage = {
  total: TokenUsageBreakdown;
  last: TokenUsageBreakdown;
  modelContextWindow: number | null;
};
export type ThreadTokenUsageUpdatedNotification = { threadId: string; turnId: string; tokenUsage: ThreadTokenUsage };
export type TokenUsageBreakdown = { totalTokens: number; inputTokens: number; outputTokens: number };
export type ToolRequestUserInputOption = { label: string; description: string };
export type ToolRequestUserInputParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  questions: Array<ToolRequestUserInputQuestion>;
};
export type ToolRequestUserInputQuestion = {
  id: string;
  header: string;
  question: string;
  isSecret: boolean;
  options: Array<ToolRequestUserInputOption> | null;
};
export type Turn = {
  id: string;
  items: Array<ThreadItem>;
  itemsView: TurnItemsView;
  status: TurnStatus;
  error: TurnError | null;
};
export type TurnEnvironmentParams = { environmentId: string; cwd: LegacyAppPathString };
export type TurnError = { message: string; codexErrorInfo: CodexErrorInfo | null; additionalDetails: string | null };
export type TurnItemsView = "notLoaded" | "summary" | "full";
export type TurnPlanStep = { step: string; status: TurnPlanStepStatus };
export type TurnPlanStepStatus = "pending" | "inProgress" | "completed";
export type TurnPlanUpdatedNotification = { threadId: string; turnId: string; plan: Array<TurnPlanStep> };
export type TurnStartParams = {
  threadId: string;
  input: Array<UserInput>;
  environments?: Array<TurnEnvironmentParams> | null;
  cwd?: string | null;
  approvalPolicy?: AskForApproval | null;
  approvalsReviewer?: ApprovalsReviewer | null;
  sandboxPolicy?: SandboxPolicy | null;
  permissions?: string | null;
  model?: string | null;
  effort?: ReasoningEffort | null;
  summary?: ReasoningSummary | null;
  outputSchema?: JsonValue | null;
};
export type TurnStartedNotification = { threadId: string; turn: Turn };
export type TurnStatus = "completed" | "interrupted" | "failed" | "inProgress";
export type TurnSteerParams = { threadId: string; input: Array<UserInput>; expectedTurnId: string };
export type UserInput =
  | { type: "text"; text: string; text_elements: Array<TextElement> }
  | ({ type: "image" } & ({ url: string } | { fileId: string }))
  | { type: "localImage"; path: string }
  | ({ type: "audio" } & ({ url: string } | { fileId: string }))
  | { type: "localAudio"; path: string }
  | { type: "skill"; name: string; path: string }
  | { type: "mention"; name: string; path: string };
export type WarningNotification = { threadId: string | null; message: string };
export type WebSearchAction =
  | { type: "search"; query: string | null }
  | { type: "openPage"; url: string | null }
  | { type: "findInPage"; url: string | null }
  | { type: "other" };
export type WebSearchItem = { id: string; query: string; action: WebSearchAction | null };
