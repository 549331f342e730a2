import type { Session } from "../../model/session.ts";
import { clip } from "../../model/text.ts";
import type { Logs } from "../sessions/logs.ts";

const CONVERSATION_LENGTH = 24_000;
const INSTRUCTION_LENGTH = 8000;
const TAG = "codiva-context";

const shortened = (text: string, length: number): string =>
  text.length > length ? `${clip(text, length)}\n[shortened]` : text;

/** What was said after entry `after`, oldest first, keeping the newest within the size bound. */
function unseenConversation(logs: Logs, id: string, after: number): string[] {
  const messages: string[] = [];
  let room = CONVERSATION_LENGTH;
  let rest = "";
  for (const entry of logs.spoken(id, after)) {
    if (entry.kind === "user" && entry.state !== "sent") continue;
    const text = entry.kind === "assistant" ? entry.text + rest : logs.body(id, entry.seq);
    rest = entry.kind === "assistant" && entry.continued && text.length < room ? text : "";
    if (rest) continue;
    messages.unshift(`${entry.kind === "user" ? "User" : "Agent"}: ${shortened(text.trim(), room)}`);
    room -= text.length;
    if (room <= 0) return ["[Anything earlier is left out.]", ...messages];
  }
  return messages;
}

function instructions(logs: Logs, id: string): string[] {
  const sent: number[] = [];
  for (const entry of logs.spoken(id)) {
    if (entry.kind === "user" && entry.state === "sent" && !entry.automatic) sent.push(entry.seq);
  }
  const [latest, first] = [sent[0], sent.at(-1)];
  const quote = (name: string, seq: number): string =>
    `The user's ${name} instruction:\n${shortened(logs.body(id, seq), INSTRUCTION_LENGTH)}`;
  return [first && quote("first", first), latest && latest !== first && quote("latest", latest)].filter(
    (text) => typeof text === "string",
  );
}

export function handoff(logs: Logs, session: Session): string[] {
  if (session.handoffAfter === null) return [];
  const conversation = unseenConversation(logs, session.id, session.handoffAfter);
  if (conversation.length === 0) return [];
  return [
    `You are taking over work that is under way on the branch ${session.branch}. ` +
      "Read `git status` and `git diff` first: the files show what has really been done.",
    ...instructions(logs, session.id),
    `The conversation that you have not seen, without tool output:\n\n${conversation.join("\n\n")}`,
  ];
}

/** What the agent must know before it reads the next message: a handoff, and briefings. Empty if there is nothing. */
export function contextFor(logs: Logs, session: Session): string {
  const parts = [...handoff(logs, session), ...session.briefings];
  if (parts.length === 0) return "";
  // Quoted text must not be able to close the tag.
  return `<${TAG}>\n${parts.join("\n\n").replaceAll(`</${TAG}`, `<\\/${TAG}`)}\n</${TAG}>\n\n`;
}
