import { existsSync, mkdirSync } from "node:fs";
import type { OpenOptions, Reach } from "../contract.ts";
import type { RpcPeer } from "../rpc.ts";
import type { CommandExecResponse, ThreadStartParams } from "./protocol.ts";

const PROFILE = "codiva";

/** By PATH, where Codex looks for bubblewrap first. Only a yes is remembered. */
const working = new Set<string | undefined>();

/** Codex brings its own bubblewrap, which a container or a hardened kernel may still refuse. */
async function sandboxWorks(server: RpcPeer, { env }: OpenOptions): Promise<boolean> {
  const trial = {
    command: ["/bin/sh", "-c", ":"],
    cwd: "/",
    sandboxPolicy: { type: "readOnly", networkAccess: false },
  };
  if (working.has(env.PATH)) return true;
  const outcome = await server.request<CommandExecResponse>("command/exec", trial).catch(() => null);
  if (outcome?.exitCode === 0) working.add(env.PATH);
  return working.has(env.PATH);
}

/** A profile, because a list of writable roots cannot keep a path inside one of them read-only. */
function profileOf({ reach, env, scratch, settings }: OpenOptions): NonNullable<ThreadStartParams["config"]>[string] {
  const writable =
    settings.codexSandbox === "read-only" ? [] : [":tmpdir", ":slash_tmp", reach.worktree, ...reach.writable];
  // The checkout and our own files may lie inside the temporary folder. The longest path wins.
  const readable = [":root", scratch, env.CODIVA_ROOT ?? [], ...reach.protected].flat();
  const entries = [...writable.map((path) => [path, "write"]), ...readable.map((path) => [path, "read"])];
  return {
    filesystem: Object.fromEntries(entries),
    network: { enabled: settings.codexNetworkAccess ?? reach.network },
  };
}

/** Git removes a branch's folder when it packs refs, and the sandbox can open only a folder that is there. */
export function restoreFolders({ writable }: Reach): void {
  for (const folder of writable)
    if (folder.includes("/refs/heads/") && !existsSync(folder)) mkdirSync(folder, { recursive: true });
}

/** What a thread is opened with to be confined as the mode and the settings say, as far as this machine can. */
export async function confinement(
  server: RpcPeer,
  options: OpenOptions,
): Promise<Pick<ThreadStartParams, "sandbox" | "permissions" | "config">> {
  const wanted = options.settings.codexSandbox ?? (options.mode === "full" ? "danger-full-access" : "workspace-write");
  if (wanted === "danger-full-access" || !(await sandboxWorks(server, options)))
    return { sandbox: "danger-full-access" };
  return {
    permissions: PROFILE,
    config: { default_permissions: PROFILE, [`permissions.${PROFILE}`]: profileOf(options) },
  };
}
