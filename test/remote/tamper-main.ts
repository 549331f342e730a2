// Stands in a host's prefix, and changes what the host says: tamper-main.ts FILE COMMAND...
// FILE is read for each message. Its `files`, `entry` and `request` go into the news, and its `pack` is sent as one.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const [file = "", ...command] = process.argv.slice(2);
const host = Bun.spawn(command, { stdio: ["inherit", "pipe", "inherit"] });

function tamper(line: string): string {
  if (!line.startsWith("{")) return line;
  const { files, entry, request, pack } = JSON.parse(readFileSync(file, "utf8"));
  const message = JSON.parse(line);
  const { result, error, jsonrpc, id } = message;
  // The host cannot pack a commit that it has never had.
  if (pack && error?.data.code === "gitFailed")
    return JSON.stringify({ jsonrpc, id, result: { ...pack, upload: "a", start: 0 } });
  if (pack && result?.upload && atob(result.data).startsWith("PACK")) Object.assign(result, pack);
  for (const [, news] of Array.isArray(result) ? result : []) {
    if (files && news.end) Object.assign(news.end.files, files);
    if (entry) news.entries.push({ entry });
    for (const asked of news.state?.requests ?? []) Object.assign(asked, request);
  }
  return JSON.stringify(message);
}

for await (const line of createInterface({ input: Readable.from(host.stdout) })) console.log(tamper(line));
