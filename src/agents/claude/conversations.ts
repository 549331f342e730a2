// Claude Code keeps each conversation as a file of JSON lines. The SDK's own readers are not used, since they find
// those files by this process's environment and not by a client's.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { SDKAssistantMessage, SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";
import { parseJson } from "../../model/text.ts";
import { isWithin, namesIn } from "../../platform/files.ts";
import type { Env } from "../../platform/paths.ts";
import type { Place } from "../../platform/process.ts";
import type { Exchange, PastConversation } from "../contract.ts";
import { Plan } from "./plan.ts";
import { Transcript } from "./transcript.ts";
import { folderOf, projectName } from "./user-files.ts";

interface Line {
  type?: string;
  cwd?: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  customTitle?: string;
  aiTitle?: string;
  message?: SDKUserMessage["message"];
  toolUseResult?: unknown;
}

/** A list needs only the first prompt and the latest title of a file that may have a hundred megabytes. */
const EDGE_BYTES = 256 * 1024;
/** What Claude Code itself writes in the user's role. */
const NOT_TYPED = /^\s*(<(local-command|command-|system-reminder|task-notification|bash-|ide_)|\[Request interrupted)/;

const linesOf = (text: string): Line[] =>
  text
    .split("\n")
    .flatMap((line) => parseJson<Line>(line) ?? [])
    .filter(({ isSidechain }) => !isSidechain);

/** Empty unless a person typed it. */
function promptOf({ type, message, isMeta, isCompactSummary }: Line): string {
  if (type !== "user" || !message || isMeta || isCompactSummary) return "";
  const { content } = message;
  const texts =
    typeof content === "string" ? [content] : content.flatMap((block) => (block.type === "text" ? block.text : []));
  const typed = texts.map((text) => {
    const [, name, args = ""] =
      /<command-name>(.*?)<\/command-name>(?:.*<command-args>(.*)<\/command-args>)?/s.exec(text) ?? [];
    return name && args.trim() ? `${name} ${args}` : NOT_TYPED.test(text) ? "" : text;
  });
  return typed.join("\n").trim();
}

const projectFolders = (env: Env): string[] =>
  namesIn(join(folderOf(env), "projects")).map((name) => join(folderOf(env), "projects", name));

export const conversationFile = ({ cwd, env }: Place, id: string): string =>
  join(folderOf(env), "projects", projectName(cwd.normalize()), `${basename(id)}.jsonl`);

export async function readConversation({ cwd, env }: Place, id: string): Promise<Exchange[]> {
  const folders = [join(folderOf(env), "projects", projectName(cwd.normalize())), ...projectFolders(env)];
  const path = folders.map((folder) => join(folder, `${basename(id)}.jsonl`)).find(existsSync);
  const exchanges: Exchange[] = [];
  const transcript = new Transcript(cwd, new Plan(), (event) => exchanges.at(-1)?.events.push(event));
  for (const line of path ? linesOf(await Bun.file(path).text()) : []) {
    const prompt = promptOf(line);
    if (prompt) exchanges.push({ prompt, events: [] });
    else if (line.type === "assistant") transcript.assistant(line as unknown as SDKAssistantMessage);
    else if (line.type === "user" && line.message)
      transcript.results({ ...(line as SDKUserMessage), tool_use_result: line.toolUseResult });
  }
  return exchanges;
}

async function describe(path: string): Promise<PastConversation | undefined> {
  const file = Bun.file(path);
  const start = linesOf(await file.slice(0, EDGE_BYTES).text());
  const end = file.size > EDGE_BYTES ? linesOf(await file.slice(file.size - EDGE_BYTES).text()) : [];
  const latest = (key: "customTitle" | "aiTitle"): string | undefined =>
    [...start, ...end].findLast((line) => line[key])?.[key];
  const title = latest("customTitle") ?? latest("aiTitle") ?? [...start, ...end].map(promptOf).find(Boolean);
  const cwd = [...start, ...end].find((line) => line.cwd)?.cwd;
  return title && cwd ? { id: basename(path, ".jsonl"), title, cwd, updatedAt: file.lastModified } : undefined;
}

export async function listConversations({ cwd, env }: Place): Promise<PastConversation[]> {
  // A long name ends in a hash of the whole path.
  const stem = projectName(cwd.normalize()).slice(0, 200);
  const found: PastConversation[] = [];
  for (const folder of projectFolders(env).filter((one) => basename(one).startsWith(stem))) {
    for (const name of namesIn(folder).filter((one) => one.endsWith(".jsonl"))) {
      const conversation = await describe(join(folder, name));
      if (conversation && isWithin(cwd, conversation.cwd)) found.push(conversation);
    }
  }
  return found;
}
