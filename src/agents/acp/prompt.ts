import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Message } from "../contract.ts";

export function promptOf({ text, images }: Message, takesImages: boolean, preface: string): ContentBlock[] {
  const blocks = images.map(
    ({ path, mediaType: mimeType }): ContentBlock =>
      takesImages
        ? { type: "image", mimeType, data: readFileSync(path, "base64") }
        : { type: "resource_link", mimeType, name: basename(path), uri: pathToFileURL(path).href },
  );
  blocks.unshift({ type: "text", text });
  if (preface) blocks.unshift({ type: "text", text: preface });
  return blocks;
}
