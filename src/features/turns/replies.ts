import { notice, refusal } from "../../i18n/errors.ts";
import { answerLines, type Question, type Request, textOfAsk } from "../../model/request.ts";
import type { Session } from "../../model/session.ts";
import { firstLine } from "../../model/text.ts";
import type { Rules } from "../permissions/rules.ts";
import type { Core } from "../sessions/index.ts";
import type { Requests } from "./requests.ts";
import type { Turns } from "./turns.ts";

export interface ReplyUses extends Core<"sessions" | "logs"> {
  rules: Rules;
  requests: Requests;
  turns: Turns;
}

function firstRequest({ id, requests }: Session, expected: string | undefined): Request {
  const [request] = requests;
  if (!request) throw refusal("nothingPending", { id });
  if (expected !== undefined && expected !== request.id)
    throw refusal("requestChanged", { id, expected, now: request.id });
  return request;
}

const summaryOf = (request: Request): string => firstLine(textOfAsk(request), 200);

export function allow(
  { sessions, logs, rules, requests }: ReplyUses,
  session: Session,
  expected: string | undefined,
  always: boolean,
): void {
  const request = firstRequest(session, expected);
  if (request.kind !== "permission") throw refusal("pendingIsQuestion", { id: session.id });
  if (always) rules.remember(session, request);
  logs.notice(session.id, notice(always ? "requestAllowedAlways" : "requestAllowed", { request: summaryOf(request) }));
  requests.reply(session.id, request.id, { kind: "allow" });
  if (!always) return;
  for (const other of sessions.inRepository(session.repo)) requests.reconsider(other.id);
}

export function deny(
  { logs, requests, turns }: ReplyUses,
  session: Session,
  expected: string | undefined,
  given: string | undefined,
): void {
  const request = firstRequest(session, expected);
  const reason = given?.trim() || undefined;
  logs.notice(session.id, notice("requestDenied", { request: summaryOf(request), reason: reason ?? "" }));
  const carried = session.capabilities?.denialReason && (request.kind === "permission" || request.blocking);
  if (reason && !carried) turns.submit(session.id, { text: reason });
  requests.reply(session.id, request.id, { kind: "deny", reason });
}

/** Typed text names options by label or by number; anything else is free text. */
function choicesIn(text: string, { options, multiSelect }: Question): string[] {
  const labelOf = (word: string): string | undefined => {
    const wanted = word.trim().toLowerCase();
    const named =
      options.find(({ label }) => label === word) ?? options.find(({ label }) => label.toLowerCase() === wanted);
    // Among options that are numbers themselves, a number cannot also mean a position.
    const byPosition = /^\d+$/.test(wanted) && !options.some(({ label }) => /^\d/.test(label));
    return (named ?? (byPosition ? options[Number(wanted) - 1] : undefined))?.label;
  };
  const whole = labelOf(text);
  if (whole) return [whole];
  const several = multiSelect ? text.split(/[,、，]/).map(labelOf) : [undefined];
  return several.every((label) => label !== undefined) ? several : [text];
}

export async function answer(
  { logs, requests, turns }: ReplyUses,
  session: Session,
  expected: string | undefined,
  given: (string | string[])[],
): Promise<void> {
  const { id } = session;
  if (session.status === "awaiting_input" && session.requests.length === 0 && expected === undefined) {
    turns.submit(id, { text: given.flat().join(" ") });
    return;
  }
  const request = firstRequest(session, expected);
  if (request.kind !== "question") throw refusal("pendingIsPermission", { id });
  const { questions } = request;
  if (given.length !== questions.length) throw refusal("answerCount", { parts: questions.length, given: given.length });
  const answers = questions.map((question, part) => {
    const item = given[part] ?? [];
    return (typeof item === "string" ? choicesIn(item, question) : item).filter((choice) => choice.trim());
  });
  if (answers.some((choices) => choices.length === 0)) throw refusal("emptyMessage");
  const lines = answerLines(questions, answers);
  // Stored before the question goes, so that a refusal loses neither.
  const sent = request.blocking ? undefined : turns.steer(id, { text: lines.join("\n") });
  if (request.blocking) logs.notice(id, notice("questionAnswered", { answers: lines }));
  requests.reply(id, request.id, { kind: "answer", answers });
  await sent;
}
