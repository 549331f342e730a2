// Just enough ACP to put load on codiva, with no model behind it. A prompt steers it with key=value words:
//   rate=N    Markdown deltas a second (20); a tool call follows every 40 deltas
//   burst=N   first send N messages, each with a tool call, as fast as the pipe takes them
//   deltas=N  end the turn after N deltas (by default after $LOAD_DELTAS, else only when it is cancelled)
//   file=NAME  first write the file NAME.txt
//   files=N    first write N files of 100 lines
//   ask=N      first ask for permission N times
//   burn=N     first start a command that keeps a core busy for N seconds, in a Unix session of its own
// As a side agent it hands in a review with `findings=N`, a verdict, or a plan of `tasks=N` in stacks of four.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const DELTAS_PER_MESSAGE = 40;
const models = { currentModelId: "load", availableModels: [{ modelId: "load", name: "Load" }] };
const send = (message: object) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

/** It differs each time, so that render caches get no free hits. */
const markdown = (n: number) =>
  `## Step ${n}\n\nI read **module ${n}** and found that \`parse${n}()\` drops the last token when the input ends early.\n\n` +
  `- keep the cursor in range\n- add a test for case ${n}\n\n\`\`\`ts\nconst v${n} = parse(input, { strict: true });\n\`\`\`\n`;

let finishTurn: ((stopReason: string) => void) | undefined;

let onReply = () => {};
let reportFile: string | undefined;

const numberIn = (text: string, key: string, fallback: number) =>
  Number(new RegExp(`\\b${key}=(\\d+)`).exec(text)?.[1] ?? fallback);

/** One object that fits each of the three tools. */
function reportOn(text: string) {
  const file = /^\+\+\+ b\/(.+)/m.exec(text)?.[1];
  const many = (key: string, make: (n: number) => object) =>
    Array.from({ length: numberIn(text, key, 0) }, (_, n) => make(n));
  const findings = many("findings", (n) => ({ file, startLine: n + 1, blocking: false, why: "Mind this." }));
  const task = (n: number) => ({ name: `t${n}`, prompt: `Part ${n} file=part${n}`, stack: n % 4 ? [`t${n - 1}`] : [] });
  const verdict = { differences: "None.", keep: /Entry (\w+)/.exec(text)?.[1], why: "It is first." };
  return { findings, summary: "I have read it.", title: "The parts", tasks: many("tasks", task), ...verdict };
}

async function runTurn(id: number, { sessionId, prompt }: { sessionId: string; prompt: { text?: string }[] }) {
  const text = prompt.map((part) => part.text ?? "").join(" ");
  if (reportFile) {
    writeFileSync(reportFile, JSON.stringify(reportOn(text)));
    return send({ id, result: { stopReason: "end_turn" } });
  }
  const option = (key: string, fallback: number) => numberIn(text, key, fallback);
  // What codiva quotes of earlier turns is not to be done again.
  const latest = text.split(/<\/codiva-[\w-]+>/).at(-1) ?? "";
  const file = /\bfile=(\w+)/.exec(latest)?.[1];
  if (file) writeFileSync(`${file}.txt`, `${file}\n`);
  for (let n = numberIn(latest, "files", 0); n > 0; n--) writeFileSync(`f${n}.txt`, `Line of ${n}\n`.repeat(100));
  const burn = numberIn(latest, "burn", 0);
  if (burn) spawn("timeout", [`${burn}`, "sh", "-c", "while :; do :; done"], { detached: true, stdio: "ignore" });
  for (let n = numberIn(latest, "ask", 0); n > 0; n--) {
    const toolCall = {
      toolCallId: `ask-${id}-${n}`,
      kind: "execute",
      title: "make",
      rawInput: { command: `make ${n}` },
    };
    const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
    send({ id: toolCall.toolCallId, method: "session/request_permission", params: { sessionId, toolCall, options } });
    await new Promise<void>((replied) => (onReply = replied));
  }
  const update = (body: object) => send({ method: "session/update", params: { sessionId, update: body } });
  const say = (chunk: string) =>
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: chunk } });
  const useTool = (n: number) => {
    const [toolCallId, command] = [`call-${id}-${n}`, `npm test -- case-${n}`];
    const content = [{ type: "content", content: { type: "text", text: `case-${n}: 12 passed\n`.repeat(5) } }];
    update({ sessionUpdate: "tool_call", toolCallId, title: command, kind: "execute", rawInput: { command } });
    update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", content });
  };

  let message = 0;
  for (const burst = numberIn(latest, "burst", 0); message < burst; message++) {
    say(markdown(message));
    useTool(message);
  }

  const limit = option("deltas", Number(process.env.LOAD_DELTAS ?? Number.POSITIVE_INFINITY));
  let sent = 0;
  const timer = setInterval(() => {
    if (sent >= limit) return finishTurn?.("end_turn");
    const body = markdown(message);
    const part = sent++ % DELTAS_PER_MESSAGE;
    const cut = (index: number) => Math.round((body.length * index) / DELTAS_PER_MESSAGE);
    say(body.slice(cut(part), cut(part + 1)));
    if (part === DELTAS_PER_MESSAGE - 1) useTool(message++);
  }, 1000 / option("rate", 20));
  finishTurn = (stopReason) => {
    clearInterval(timer);
    finishTurn = undefined;
    send({ id, result: { stopReason } });
  };
}

if (!process.argv.includes("stdio")) {
  console.log("load-agent 1.0.0");
  process.exit(0);
}

process.stdout.on("error", () => process.exit(0));
createInterface({ input: process.stdin })
  .on("close", () => process.exit(0))
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const agentCapabilities = { loadSession: true };
    reportFile ??= params?.mcpServers?.find(({ name }: { name: string }) => name === "codiva")?.args.at(-1);
    if (!method) onReply();
    else if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities, authMethods: [] } });
    else if (method === "session/new") send({ id, result: { sessionId: randomUUID(), models } });
    else if (method === "session/prompt") runTurn(id, params);
    else if (method === "session/cancel") finishTurn?.("cancelled");
    else if (id !== undefined) send({ id, result: { models } });
  });
