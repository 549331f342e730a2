import { CodedError, messageOf } from "../../i18n/errors.ts";
import type { AgentEvent } from "../../session/events.ts";
import { causeOf } from "../failure.ts";
import { RpcError } from "../rpc.ts";
import type { Profile } from "./profile.ts";
import { fieldsOf, textOf } from "./wire.ts";

export const AUTH_REQUIRED = -32000;

export type Failure = Extract<AgentEvent, { type: "failure" }>;

/** The innermost message of an HTTP error body that an agent passed on as text. */
export function plainMessage(text: string): string {
  try {
    const body = fieldsOf(JSON.parse(text));
    return textOf(fieldsOf(body.error).message) || textOf(body.message) || text;
  } catch {
    return text;
  }
}

export function failureOf(error: unknown, profile: Profile): Failure {
  if (!(error instanceof RpcError)) {
    const words = error instanceof CodedError ? error.notice : undefined;
    return { type: "failure", cause: "failed", message: messageOf(error), notice: words };
  }
  const data = fieldsOf(error.data);
  const detail = textOf(error.data) || textOf(data.details) || textOf(data.detail) || textOf(data.message);
  const summary = plainMessage(error.message).replace(/^Internal error(: |$)/, "");
  const message = [summary, detail].filter(Boolean).join(": ") || error.message;
  // Gemini CLI puts the HTTP status where the JSON-RPC code belongs.
  const status = error.code >= 400 && error.code < 600 ? error.code : profile.statusIn?.(message);
  const kinds = [error.code === AUTH_REQUIRED ? "auth" : "", textOf(data.errorName)];
  return { type: "failure", cause: causeOf({ status, kinds, message }), message };
}
