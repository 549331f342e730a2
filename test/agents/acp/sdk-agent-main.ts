// An agent on the official SDK, which checks every message that it gets against the protocol's schemas.
// It asks to run one command, then says its model and all that it was sent. It cannot resume.
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

let model = "small";
const configOptions = () => [
  {
    id: "brain",
    name: "Model",
    category: "model",
    type: "select",
    currentValue: model,
    options: [{ group: "all", name: "All", options: ["small", "large"].map((value) => ({ value, name: value })) }],
  },
];

agent({ name: "echo" })
  .onRequest("initialize", () => ({ protocolVersion: PROTOCOL_VERSION, agentCapabilities: {} }))
  .onRequest("session/new", () => ({ sessionId: crypto.randomUUID(), configOptions: configOptions() }))
  .onRequest("session/set_config_option", ({ params }) => {
    model = params.value;
    return { configOptions: configOptions() };
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    const { outcome } = await client.request("session/request_permission", {
      sessionId,
      toolCall: { toolCallId: "one", title: "Test", kind: "execute", rawInput: { command: "make test" } },
      options: [{ optionId: "go", name: "Go", kind: "allow_once" }],
    });
    const text = [process.env.GREETING, model, outcome.optionId, ...prompt.map((block) => block.text)].join(" ");
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    await client.notify("session/update", { sessionId, update });
    return { stopReason: "end_turn" };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
