import { test } from "bun:test";
import { LIMITS } from "../../src/model/limits.ts";
import { expectGenerated } from "../support/generated.ts";

const MEANINGS: Record<keyof typeof LIMITS, string> = {
  promptBytes: "A prompt or a message",
  imageBytes: "An image",
  imagesPerMessage: "Images in one message",
  lineBytes: "One line from a client or an agent",
  requestBytes: "One session's waiting requests, with their diffs",
  waitingRequests: "Requests that wait in one session",
  incomingBytes: "One checkpoint, conversation or archive of ignored files from another machine",
  remoteFilesBytes: "The files that `remoteFiles` names",
};

test("the manual states the limits that the code has", () => {
  const rows = Object.entries(LIMITS).map(
    ([name, limit]) => `| ${MEANINGS[name]} | ${name.endsWith("Bytes") ? `${limit / 2 ** 20} MB` : limit} |`,
  );
  expectGenerated("docs/reliability.md", ["| What | At most |", "|---|---|", ...rows].join("\n"), "limits");
});
