// An ACP agent with no model that never asks: it follows a prompt's last [[sh COMMAND]], [[write PATH TEXT]] or
// [[tool read {"path": PATH}]], and says what came of it. It keeps each conversation in ~/.added/conversations.
const fileOf = (sessionId: string) => Bun.file(`${process.env.HOME}/.added/conversations/${sessionId}.txt`);
const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

const TOOLS = {
  sh: (command) => Bun.spawn(["sh", "-c", `exec 2>&1; ${command}`], { stdin: "ignore" }).stdout.text(),
  write: (words) => Bun.write(words.split(" ")[0], words.split(" ")[1]).then(() => ""),
  "tool read": (input) => Bun.file(JSON.parse(input).path).text(),
};

async function runTurn(id: number, { sessionId, prompt }) {
  const text = prompt.map((part) => part.text).join("\n");
  const [, verb = "sh", argument = "true"] = [...text.matchAll(/\[\[(sh|write|tool read) (.*?)\]\]/gs)].at(-1) ?? [];
  const said = await TOOLS[verb](argument).catch(String);
  await fileOf(sessionId)
    .write(
      `${await fileOf(sessionId)
        .text()
        .catch(() => "")}${text}\n`,
    )
    .catch(() => {});
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: said || "Done." } };
  send({ method: "session/update", params: { sessionId, update } });
  send({ id, result: { stopReason: "end_turn" } });
}

for await (const line of console) {
  const { id, method, params } = JSON.parse(line || "{}");
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
  else if (method === "session/new") send({ id, result: { sessionId: crypto.randomUUID() } });
  else if (method === "session/load")
    send(
      (await fileOf(params.sessionId).exists())
        ? { id, result: {} }
        : { id, error: { code: -32602, message: "Unknown" } },
    );
  else if (method === "session/prompt") void runTurn(id, params);
}

export {};
