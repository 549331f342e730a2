import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { LAUNCHER } from "../installation.ts";

const PREFIX = "used-by-";

/** Keeps a build from being deleted while this process lives. */
export function markInUse(folder: string): void {
  const mark = `${folder}/${PREFIX}${process.pid}`;
  try {
    writeFileSync(mark, "");
    process.once("exit", () => rmSync(mark, { force: true }));
  } catch {
    // Where nothing can be written, no newer build can replace this one either.
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const isInUse = (folder: string): boolean =>
  readdirSync(folder).some((name) => name.startsWith(PREFIX) && isAlive(Number(name.slice(PREFIX.length))));

const MAKE_TIMEOUT_MS = 30_000;

/**
 * The folder of this installation's build, whose daemon is made now if need be; null if there can be none.
 * Another process makes it, since the bundler's memory would stay with this one.
 */
export async function obtainBuild(): Promise<string | null> {
  if (process.env.CODIVA_CODE_CACHE === "off") return null;
  const maker = Bun.spawn([LAUNCHER, "daemon", "ready", "--daemon"], {
    env: process.env,
    stdio: ["ignore", "pipe", "ignore"],
    timeout: MAKE_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const folder = await new Response(maker.stdout).text();
  if (folder) markInUse(folder);
  return folder || null;
}
