// Which hooks a thread runs. Codex runs a hook only if it is trusted by its place and its hash.
import { readText } from "../../platform/config/file.ts";
import { isWithin } from "../../platform/files.ts";
import { quoted } from "../../platform/shell.ts";
import type { RpcPeer } from "../rpc.ts";
import type { HookMetadata, HooksListResponse, JsonValue } from "./protocol.ts";

/** Groups of hooks by their event's key in the configuration, such as `hooks.PreToolUse`. */
export type Hooks = Record<string, JsonValue[]>;

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (typeof value !== "object" || !value) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${key}=${inlineToml(inner)}`)}}`;
}

/** The server's flags that install them. */
export const flagsOf = (hooks: Hooks): string[] =>
  Object.entries(hooks).flatMap(([key, groups]) => ["--config", `${key}=${inlineToml(groups)}`]);

export async function listHooks(server: RpcPeer, cwd: string): Promise<HookMetadata[]> {
  const { data } = await server.request<HooksListResponse>("hooks/list", { cwds: [cwd] });
  return data.flatMap(({ hooks }) => hooks).filter((hook) => hook.enabled);
}

/** What Codex tells a plugin's hook, as assignments for the shell. Null for a plugin that lies in no known place. */
function pluginVariables({ source, sourcePath }: HookMetadata): string | null {
  if (source !== "plugin") return "";
  const [root, plugins, market, name] = /^(.*\/plugins)\/cache\/([^/]+)\/([^/]+)\/[^/]+/.exec(sourcePath) ?? [];
  if (!root) return null;
  const [atRoot, data] = [quoted(root), quoted(`${plugins}/data/${name}-${market}`)];
  return `PLUGIN_ROOT=${atRoot} CLAUDE_PLUGIN_ROOT=${atRoot} PLUGIN_DATA=${data} CLAUDE_PLUGIN_DATA=${data} `;
}

/** An administrator's hook cannot be switched off, and so not be declared again. */
const canBeConfined = (hook: HookMetadata): boolean => hook.trustStatus === "trusted" && pluginVariables(hook) !== null;

/** The files whose hooks would run outside the sandbox. */
export const unconfinedHooks = (listed: HookMetadata[], launcher: string | null): string[] =>
  listed
    .filter((hook) => "command" in hook && /^(trusted|managed)$/.test(hook.trustStatus))
    .filter((hook) => !launcher || !canBeConfined(hook))
    .map(({ sourcePath }) => sourcePath);

/** The same hook, started through `launcher`. */
function confined(hook: HookMetadata & { command: string; async: boolean }, launcher: string): JsonValue {
  // Codex does not list what a hook does when it fails, so a file that blocks anywhere is taken to block throughout.
  const blocks = /on_?failure"?\s*[:=]\s*["']block/i.test(readText(hook.sourcePath) ?? "") && !hook.async;
  const handler = {
    type: "command",
    command: `${pluginVariables(hook)}${quoted(launcher)} "\${SHELL:-/bin/sh}" -c ${quoted(hook.command)}`,
    timeout: Number(hook.timeoutSec),
    async: hook.async,
    ...(blocks && { onFailure: "block" }),
  };
  return { ...(hook.matcher !== null && { matcher: hook.matcher }), hooks: [handler] };
}

export interface HookPlan {
  /** Those that the server was started with. */
  gate: Hooks;
  /** Those that it lists for the checkout. */
  listed: HookMetadata[];
  checkout: string;
  worktree: string;
  /** Starts a program in codiva's sandbox. Null where hooks run unconfined. */
  launcher: string | null;
  /** What another server lists when it is started with these flags. */
  listWith(flags: string[]): Promise<HookMetadata[]>;
}

/**
 * A thread's settings for hooks. Codex runs hooks outside its sandbox and in the worktree, where any of them may run
 * what the agent wrote. So each that the user trusts is switched off, and declared again inside codiva's sandbox.
 * With no sandbox, the worktree's copy of a project's hook is trusted as long as it is unchanged.
 */
export async function hookSettings(plan: HookPlan): Promise<{ config: Record<string, JsonValue>; gated: boolean }> {
  const { gate, listed, checkout, worktree, launcher } = plan;
  const state: Record<string, JsonValue> = {};
  const hooks = structuredClone(gate);
  for (const hook of listed.filter((one) => one.source !== "sessionFlags" && canBeConfined(one))) {
    const isCopied = hook.source === "project" && isWithin(checkout, hook.key);
    const key = isCopied ? worktree + hook.key.slice(checkout.length) : hook.key;
    if (launcher && "command" in hook) {
      state[key] = { enabled: false };
      const event = `hooks.${hook.eventName.replace(/^./, (letter) => letter.toUpperCase())}`;
      hooks[event] = [...(hooks[event] ?? []), confined(hook, launcher)];
    } else if (isCopied) state[key] = { trusted_hash: hook.currentHash };
  }
  const hasMore = !Bun.deepEquals(hooks, gate);
  const ours = (hasMore ? await plan.listWith(flagsOf(hooks)) : listed).filter(
    (hook) =>
      hook.source === "sessionFlags" &&
      "command" in hook &&
      [launcher ?? "gate.sh", "gate.sh"].some((mark) => hook.command.includes(mark)),
  );
  for (const { key, currentHash } of ours) state[key] = { trusted_hash: currentHash };
  const config = { ...(hasMore && hooks), ...(Object.keys(state).length > 0 && { "hooks.state": state }) };
  return { config, gated: ours.length > 0 };
}
