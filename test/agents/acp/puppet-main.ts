// An ACP agent that sends whatever its prompt says. The prompt is a JSON list of steps:
//   "text"                 a raw line
//   { update }             a session/update
//   { request, params }    a request, whose answer is then said as text
//   { result } { error }   the answer to the prompt; by default end_turn
// PUPPET holds, as JSON, the answers to other methods.
import { createInterface } from "node:readline";

const sessionId = "one";
const answers = {
  initialize: { result: { protocolVersion: 1, agentCapabilities: {} } },
  "session/new": { result: { sessionId } },
  ...JSON.parse(process.env.PUPPET ?? "{}"),
};
const waiting = new Map();
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (body) => send({ method: "session/update", params: { sessionId, update: body } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

async function play(id, steps) {
  for (const [index, step] of steps.entries()) {
    if (typeof step === "string") console.log(step);
    else if ("update" in step) update(step.update);
    else if ("request" in step) {
      send({ id: index, method: step.request, params: step.params });
      const { result, error } = await new Promise((resolve) => waiting.set(index, resolve));
      say(`${JSON.stringify(result ?? error.code)}\n`);
    } else send({ id, ...step });
  }
  send({ id, result: { stopReason: "end_turn" } });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, ...answer } = JSON.parse(line);
  if (!method) waiting.get(id)?.(answer);
  else if (method === "session/prompt") void play(id, JSON.parse(params.prompt.at(-1).text));
  else if (id !== undefined) {
    if (method === "session/load") say("replayed");
    send({ id, ...(answers[method] ?? { error: { code: -32601, message: "Method not found" } }) });
  }
}
