import { afterAll, beforeAll, expect } from "bun:test";
import { dirname } from "node:path";
import { createLoadWorld } from "../support/load-agent.ts";
import { requires } from "../support/requires.ts";
import type { World } from "../support/world.ts";

let world: World;
let id: string;

beforeAll(async () => {
  world = await createLoadWorld({ config: { hosts: { buildbox: ["false"] } }, files: { "tasks.md": "- a\n" } });
  world.env.PATH = `${dirname(world.bin)}:${world.env.PATH}`;
  ({ id } = await world.task("deltas=1", "--title", "$(touch ran) `touch ran`"));
});

afterAll(() => world[Symbol.asyncDispose]());

const cases = () => [
  ["codiva mer", "codiva merge"],
  ["codiva daemon sta", "codiva daemon status"],
  ["codiva merge --stra", "codiva merge --strategy"],
  ["codiva merge --strategy sq", "codiva merge --strategy squash"],
  ["codiva --json show ", `codiva --json show ${id}`],
  ["codiva ls --host bu", "codiva ls --host buildbox"],
  ["codiva config set mergeStrategy re", "codiva config set mergeStrategy rebase"],
  ["codiva new --each tas", "codiva new --each tasks.md"],
];

const SHELLS = {
  bash: { argv: ["bash", "--norc", "--noprofile"], setup: 'eval "$(codiva completion bash)"' },
  zsh: {
    argv: ["zsh", "-f"],
    setup: 'bindkey -e; autoload -U compinit; compinit -u -D; eval "$(codiva completion zsh)"',
  },
  fish: {
    argv: ["fish", "--no-config"],
    setup: "set -g fish_autosuggestion_enabled 0; codiva completion fish | source",
  },
};

for (const [shell, { argv, setup }] of Object.entries(SHELLS)) {
  requires(shell)(`Tab completes in ${shell}`, async () => {
    const terminal = world.terminal(argv, { cols: 200 });
    await terminal.submit(`${setup}; echo set''up''done`);
    await terminal.sees("setupdone");
    for (const [typed, completed = ""] of cases()) {
      terminal.type(`${typed}\t`);
      await terminal.sees(completed);
      terminal.press("ctrl+u");
      await terminal.seesNo(completed);
    }
    expect(world.exists("ran")).toBe(false);
  });
}
