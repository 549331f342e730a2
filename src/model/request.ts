export interface Question {
  text: string;
  header?: string;
  options: { label: string; description?: string }[];
  multiSelect: boolean;
  /** The answer is a key or a password. */
  secret?: boolean;
}

/** Each question with its answer, as the log keeps them. */
export const answerLines = (questions: Question[], answers: string[][]): string[] =>
  questions.map(({ text, secret }, part) => `${text} → ${secret ? "••••" : answers[part]?.join(", ")}`);

export interface PermissionAsk {
  kind: "permission";
  action: "command" | "edit" | "plan" | "other";
  /** The agent's name for the tool. */
  tool: string;
  /** The whole request, never shortened: the command, the paths, the plan or the tool's arguments. */
  text: string;
  command?: string;
  /** Every path that an edit would touch, absolute or relative to where the agent runs. */
  paths?: string[];
  /** A unified diff of an edit. */
  diff?: string;
  /** If allowed, the call still runs inside the sandbox. */
  sandboxed?: boolean;
  /** If allowed, it acts outside the sandbox, or there is none. The daemon works this out. */
  outsideSandbox?: boolean;
  /** The vendor, or a rule or hook of the user's, wants a person to decide, so only `full` answers in their place. */
  needsPerson?: boolean;
  reason?: string;
}

export interface QuestionAsk {
  kind: "question";
  questions: Question[];
  /** False where the turn goes on, and the answer arrives as an ordinary message. */
  blocking: boolean;
}

export type Ask = PermissionAsk | QuestionAsk;

export type Request = Ask & { id: string };

export type Reply =
  /** `unasked` if the mode or a rule answered, and no person. */
  | { kind: "allow"; unasked?: true }
  | { kind: "deny"; reason?: string }
  /** The turn or the process ended first. */
  | { kind: "cancel" }
  /** For each part of the question, the chosen labels or free text. */
  | { kind: "answer"; answers: string[][] };

export const blocks = (ask: Ask): boolean => ask.kind === "permission" || ask.blocking;

export const textOfAsk = (ask: Ask): string =>
  ask.kind === "permission" ? ask.text : ask.questions.map((question) => question.text).join("\n");
