import type { Notice } from "./notice.ts";

export type ToolCategory = "command" | "edit" | "read" | "search" | "fetch" | "agent" | "other";
export type ToolState = "running" | "done" | "failed" | "denied" | "cancelled";

/**
 * An entry's long part: a message's text, a tool's output or diff, a script's output.
 * Pages carry only its start; `size` is its whole length, and `log.body` reads the rest.
 */
interface WithBody {
  body: string;
  size: number;
}

export interface UserEntry extends WithBody {
  kind: "user";
  state: "queued" | "sent" | "cancelled";
  /** The "continue" of a resume, which is no instruction of its own. */
  automatic?: true;
  /** codiva sent it on its own account, such as the output of a failed check. */
  unasked?: true;
  /** Paths of stored copies. */
  images?: string[];
}

/** A long message is stored as several entries, whose texts join up to the whole. */
export interface TextEntry {
  kind: "assistant" | "thinking";
  text: string;
  /** This entry goes on from the one before. */
  continued?: true;
  /** The code fence, such as "```ts", inside which this entry starts. */
  fence?: string;
}

export interface ToolEntry extends WithBody {
  kind: "tool";
  name: string;
  category: ToolCategory;
  title: string;
  state: ToolState;
  /** The body is a unified diff. */
  isDiff?: true;
  /** The end of the output so far, while it runs. */
  tail?: string;
}

export interface NoticeEntry extends WithBody {
  kind: "notice";
  level: "info" | "warning" | "error";
  notice: Notice;
}

/** Marks a switch of agent. */
export interface DividerEntry {
  kind: "divider";
  from: string;
  to: string;
}

export type EntryContent = UserEntry | TextEntry | ToolEntry | NoticeEntry | DividerEntry;

/** `seq` counts from 1 with no gaps. An entry may be rewritten, but never moves or goes. */
export type LogEntry = EntryContent & {
  seq: number;
  at: number;
  /** Its number on the machine that wrote it, if that is another. */
  remoteSeq?: number;
};

export const BODY_PREVIEW_LENGTH = 4096;
