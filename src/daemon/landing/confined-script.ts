import { notice } from "../../i18n/errors.ts";
import { confine } from "../../landing/sandbox.ts";
import type { Daemon } from "../daemon.ts";
import { commonDirOf } from "../workspaces/place.ts";
import { reachOf } from "../workspaces/reach.ts";
import { runScript } from "../workspaces/scripts.ts";

export interface ScriptRun {
  cwd: string;
  signal: AbortSignal;
}

/** Runs a script over code that the session's agent wrote, with no more reach than that agent has. */
export async function runConfined(
  daemon: Daemon,
  id: string,
  name: "setup" | "verify",
  { cwd, signal }: ScriptRun,
): ReturnType<typeof runScript> {
  const session = daemon.sessions.get(id);
  if (session.mode === "full") return runScript(daemon, id, name, { cwd, signal });
  await using cleanups = new AsyncDisposableStack();
  const wrap = async (command: string): Promise<string[]> => {
    const reach = reachOf(daemon, id);
    const commonDir = commonDirOf(daemon, id);
    // The agent may write parts of the git directory in order to commit, which a check has no need to do.
    const writable = [cwd, ...reach.writable.filter((path) => !`${path}/`.startsWith(`${commonDir}/`))];
    const request = { command, writable, readOnly: reach.protected, network: reach.network };
    const sandbox = cleanups.use(await confine(request, daemon.environments.of(session)));
    if (sandbox.argv) return sandbox.argv;
    daemon.logs.notice(id, notice("verifyUnsandboxed", { script: name }), { level: "warning" });
    return ["/bin/sh", "-c", command];
  };
  return await runScript(daemon, id, name, { cwd, signal, wrap });
}
