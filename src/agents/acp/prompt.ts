import { readFileSync } from "node:fs";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Message } from "../contract.ts";

export function promptOf({ text, images }: Message, preface: string): ContentBlock[] {
  return [
    ...[preface, text].filter(Boolean).map((text) => ({ type: "text", text }) as const),
    ...images.map(
      ({ path, mediaType }) => ({ type: "image", mimeType: mediaType, data: readFileSync(path, "base64") }) as const,
    ),
  ];
}
