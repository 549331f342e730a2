import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Message } from "../contract.ts";

/** An agent finds its own command only at the very start of a prompt. */
export const isSlashCommand = ({ text }: Message): boolean => /^\/[\w:.-]+(\s|$)/.test(text);

/** `preface` is instructions for an agent that has no other way to take them. */
export function promptOf({ text, images }: Message, takesImages: boolean, preface = ""): ContentBlock[] {
  const blocks = images.map(
    ({ path, mediaType: mimeType }): ContentBlock =>
      takesImages
        ? { type: "image", mimeType, data: readFileSync(path, "base64") }
        : { type: "resource_link", mimeType, name: basename(path), uri: pathToFileURL(path).href },
  );
  blocks.unshift({ type: "text", text });
  if (preface) blocks.unshift({ type: "text", text: `<codiva-instructions>\n${preface}\n</codiva-instructions>\n\n` });
  return blocks;
}
