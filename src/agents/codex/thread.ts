import { join, relative } from "node:path";
import type { Conversation } from "../../model/session.ts";
import type { Env } from "../../platform/paths.ts";
import { canConfine, machineIsSandbox } from "../../sandbox/confine.ts";
import { mainCheckoutOf } from "../checkout.ts";
import type { Program } from "../child.ts";
import type { Confinement } from "../confinement.ts";
import type { OpenOptions } from "../contract.ts";
import { assertMayRunOutside } from "../own-programs.ts";
import { RpcError, type RpcPeer } from "../rpc.ts";
import { type Hooks, hookSettings, listHooks, unconfinedHooks } from "./hooks.ts";
import { confinedPrograms, Launcher } from "./programs.ts";
import type { ThreadStartParams } from "./protocol.ts";
import { type Layer, profileOf, projectLayers, sandboxWorks } from "./sandbox.ts";
import { inquire, listModels } from "./server.ts";

/** The part of the user's Codex configuration that ours must add to, not replace. */
export interface UserConfig extends Layer {
  model?: string | null;
  model_provider?: string | null;
  model_providers?: Record<string, { supports_websockets?: boolean } | undefined> | null;
  developer_instructions?: string | null;
  project_doc_fallback_filenames?: string[] | null;
  projects?: Record<string, { trust_level?: string } | undefined> | null;
}

export interface Thread {
  id: string;
  model: string;
  resumed: boolean;
  /** What confines its commands, if anything does. */
  sandbox: "codex" | "machine" | null;
  /** Whether Codex runs our hook. An administrator or the user can switch hooks off. */
  gated: boolean;
  config: UserConfig;
  memo: Conversation["memo"];
  /** Null where its hooks run unconfined. */
  launcher: Launcher | null;
}

interface Opened {
  thread: { id: string; path?: string | null };
  model: string;
  sandbox: { type: string };
}

const CONVERSATION_LOST = /no rollout|not found|invalid (thread|session) id|is archived|is empty/i;

export const usesWebSockets = ({ model_provider: provider, model_providers: providers }: UserConfig): boolean =>
  providers?.[provider ?? "openai"]?.supports_websockets ?? (provider ?? "openai") === "openai";

export const defaultModel = async (server: RpcPeer, config: UserConfig): Promise<string | undefined> =>
  config.model ?? (await listModels(server)).find(({ isDefault }) => isDefault)?.model;

/** Adds to the conversation without starting a turn. During one, the model reads it with its next request. */
export function tellModel(server: RpcPeer, threadId: string, text: string): Promise<unknown> {
  const items = [{ type: "message", role: "developer", content: [{ type: "input_text", text }] }];
  return server.request("thread/inject_items", { threadId, items });
}

/** Pauses Codex's timeouts. Otherwise a call that waits for the user returns to the model, which polls or gives up. */
export async function whilePaused<Result>(server: RpcPeer, threadId: string, wait: Promise<Result>): Promise<Result> {
  const paused = server.request("thread/increment_elicitation", { threadId }).catch(() => null);
  try {
    return await wait;
  } finally {
    if (await paused) await server.request("thread/decrement_elicitation", { threadId }).catch(() => {});
  }
}

async function reopen(server: RpcPeer, { id, fork }: Conversation, params: ThreadStartParams): Promise<Opened | null> {
  const common = { ...params, threadId: id, excludeTurns: true };
  try {
    return await (fork
      ? server.request<Opened>("thread/fork", { ...common, lastTurnId: fork.anchor })
      : server.request<Opened>("thread/resume", common));
  } catch (error) {
    if (error instanceof RpcError && CONVERSATION_LOST.test(error.message)) return null;
    throw error;
  }
}

/**
 * The user's policy may filter codiva's variables out, and git fails on a count of settings whose keys are gone.
 * A login shell resets PATH.
 */
function variablesFor(env: Env, confinement: Confinement | null): Record<string, string> {
  const ours = Object.entries(env).filter(([name]) => /^(CODIVA_|GIT_CONFIG_|PATH$)/.test(name));
  const inside: Env = confinement ? { ...confinement.variables(env), PATH: confinement.withRelay(env).PATH } : {};
  return Object.fromEntries([...ours, ...Object.entries(inside)].map(([name, value]) => [name, value ?? ""]));
}

export interface Opening {
  program: Program;
  gate: Hooks;
  /** Null where no sandbox is wanted. */
  confinement: Confinement | null;
}

export async function openThread(server: RpcPeer, options: OpenOptions, opening: Opening): Promise<Thread> {
  const { cwd, reach, conversation } = options;
  const { program, gate } = opening;
  const main = mainCheckoutOf(options);
  const checkout = options.env.CODIVA_ROOT ?? main;
  // Until the thread is open, Codex trusts only the checkout, so the project's settings are read there.
  const inCheckout = join(checkout, relative(reach.worktree, cwd));
  const [{ config }, works, listed] = await Promise.all([
    server.request<{ config: UserConfig }>("config/read", { cwd: inCheckout }),
    opening.confinement && sandboxWorks(server),
    listHooks(server, inCheckout),
  ]);
  // Codex writes a project into the user's configuration as trusted, unless it finds a level of trust for it.
  const project = { trust_level: (config.projects?.[checkout] ?? config.projects?.[main])?.trust_level ?? "trusted" };
  const confinement = works || machineIsSandbox(reach) ? opening.confinement : null;
  const { instructions } = confinement ?? options;
  const layers = [config, ...(project.trust_level === "trusted" ? projectLayers(options) : [])];
  const confined: ThreadStartParams =
    confinement && works ? profileOf(options, confinement, layers, program.env) : { sandbox: "danger-full-access" };
  const commands = [
    listed.map((hook) => "command" in hook && hook.command),
    layers.map(({ mcp_servers, notify }) => [mcp_servers, notify]),
  ];
  const script =
    confinement && canConfine(program.env, confinement.network) ? new Launcher(program, confinement, commands) : null;
  const launcher = script?.path ?? null;
  const programs = opening.confinement ? await confinedPrograms(program, layers, launcher ?? "") : {};
  const outside = [
    ...unconfinedHooks(listed, launcher),
    ...(launcher || Object.keys(programs).length === 0 ? [] : ["config.toml"]),
  ];
  if (opening.confinement) assertMayRunOutside("Codex", reach, outside);
  const listWith = (flags: string[]): ReturnType<typeof listHooks> =>
    inquire(program, (other) => listHooks(other, "/"), flags);
  const hooks = await hookSettings({ gate, listed, checkout: main, worktree: reach.worktree, launcher, listWith });
  const params: ThreadStartParams = {
    ...confined,
    cwd,
    // A resumed thread keeps its last model, also one that the user has since given up.
    model: options.model ?? (conversation && (await defaultModel(server, config))),
    approvalPolicy: "on-request",
    approvalsReviewer: "user",
    developerInstructions: [config.developer_instructions, instructions].filter(Boolean).join("\n\n"),
    config: {
      ...confined.config,
      ...(options.effort && { model_reasoning_effort: options.effort }),
      ...hooks.config,
      ...(launcher && programs),
      projects: { [reach.worktree]: project, [cwd]: project },
      project_doc_fallback_filenames: [...(config.project_doc_fallback_filenames ?? []), "CLAUDE.md"],
      "shell_environment_policy.set": variablesFor(program.env, confinement),
      ...Object.fromEntries(
        (options.tools ?? []).map(({ name, ...server }) => [`mcp_servers.${name}`, { ...server, required: true }]),
      ),
      "tools.update_plan.enabled": true,
      // A goal starts turn after turn by itself.
      "features.goals": false,
    },
  };
  const reopened = conversation && (await reopen(server, conversation, params));
  const { thread, model, sandbox } = reopened ?? (await server.request<Opened>("thread/start", params));
  script?.show(thread.path);
  const digest = Bun.hash(instructions).toString(36);
  // A thread that has run keeps the instructions that it began with.
  if (reopened && conversation.memo?.instructions !== digest) {
    await tellModel(server, thread.id, `These instructions from codiva replace its earlier ones.\n\n${instructions}`);
  }
  return {
    id: thread.id,
    model,
    resumed: !!reopened,
    sandbox: sandbox.type !== "dangerFullAccess" ? "codex" : confinement && "machine",
    gated: hooks.gated,
    config,
    memo: { instructions: digest },
    launcher: script,
  };
}
