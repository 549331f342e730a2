import { startSshd } from "../cli/sshd.ts";
import { requires } from "../support/requires.ts";
import { createWorld, type WorldOptions } from "../support/world.ts";

export const withSsh = requires("sshd", "ssh");

/** This machine, and a host `box` behind a real sshd. Each has its own home and its own model. */
export async function createPair(local: WorldOptions = {}, far: WorldOptions = {}) {
  await using stack = new AsyncDisposableStack();
  const there = stack.use(await createWorld(far));
  const sshd = stack.use(await startSshd(there));
  const here = stack.use(await createWorld({ ...local, config: { hosts: { box: sshd.prefix }, ...local.config } }));
  const owned = stack.move();
  return {
    here,
    there,
    sshd,
    start: (prompt: string, ...flags: string[]) => here.start(prompt, "--on", "box", ...flags),
    task: (prompt: string, ...flags: string[]) => here.task(prompt, "--on", "box", ...flags),
    /** The sessions that the host has for this machine. */
    guests: () => there.json("ls", "--all"),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
