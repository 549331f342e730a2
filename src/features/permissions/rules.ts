import type { Database } from "bun:sqlite";
import { isAbsolute, join, relative, resolve } from "node:path";
import * as z from "zod/mini";
import { refusal } from "../../i18n/errors.ts";
import type { PermissionAsk } from "../../model/request.ts";
import { type Session, stricterMode } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { Emitter } from "../../platform/emitter.ts";
import { isWithin, physicalPath } from "../../platform/files.ts";
import type { Rule } from "../../protocol/workspaces.ts";
import { commandsToCover, prefixOf } from "./commands.ts";

type Wanted = Omit<Rule, "id">;

const RULE = z.object({
  id: z.string(),
  action: z.enum(["command", "edit", "other"]),
  pattern: z.string(),
  sandboxed: z.optional(z.boolean()),
});

/** Outside the worktree; git's own files; and settings from which an agent starts programs outside its sandbox. */
const GUARDED = /^\/|(^|\/)\.(git|codex)(\/|$)|(^|\/)\.claude\/settings(\.local)?\.json$/i;

const idOf = ({ action, pattern, sandboxed }: Wanted): string =>
  Bun.SHA256.hash(JSON.stringify([action, pattern, !!sandboxed]), "hex").slice(0, 6);

/** Where each edit would really land: relative inside the worktree, else absolute. Null if that cannot be told. */
function editedPaths({ worktree, subdirectory }: Session, ask: PermissionAsk): string[] | null {
  if (ask.action !== "edit" || !ask.paths?.length || !worktree) return null;
  // Some agents expand `~` themselves.
  if (ask.paths.some((path) => path.startsWith("~"))) return null;
  const cwd = join(worktree, subdirectory);
  try {
    // Others take `..` out before they follow links, so both readings count.
    const paths = ask.paths.flatMap((path) => [physicalPath(cwd, path), physicalPath("/", resolve(cwd, path))]);
    return [...new Set(paths)].map((path) => (isWithin(worktree, path) ? relative(worktree, path) : path));
  } catch {
    return null;
  }
}

function staysInside(session: Session, ask: PermissionAsk): boolean {
  if (ask.needsPerson) return false;
  if (ask.action !== "edit") return ask.action !== "plan" && ask.sandboxed === true;
  return editedPaths(session, ask)?.every((path) => !GUARDED.test(path)) ?? false;
}

/** Whether allowing the request lets the agent act where the sandbox would have stopped it. */
export function leavesSandbox(session: Session, ask: PermissionAsk): boolean {
  if (ask.sandboxed || ask.action === "plan") return false;
  if (ask.action === "edit") return editedPaths(session, ask)?.some(isAbsolute) ?? true;
  return ask.action === "command" || ask.sandboxed === false;
}

/** The rules that together would allow the request; none where no rule can. */
function rulesFor(session: Session, ask: PermissionAsk): Wanted[] {
  if (ask.needsPerson) return [];
  if (ask.action === "other") return ask.tool ? [{ action: "other", pattern: ask.tool }] : [];
  if (ask.action === "edit") return editedPaths(session, ask)?.map((pattern) => ({ action: "edit", pattern })) ?? [];
  const commands = (ask.action === "command" && commandsToCover(ask.command ?? "")) || [];
  const patterns = [...new Set(commands.map(prefixOf))];
  return patterns.map((pattern) => ({ action: "command", pattern, ...(ask.sandboxed && { sandboxed: true }) }));
}

/** The one rule that "always" would store. */
export function ruleFor(session: Session, ask: PermissionAsk): Wanted | null {
  const [rule, ...more] = rulesFor(session, ask);
  return rule && more.length === 0 ? rule : null;
}

/** What an agent may do without asking: by its session's mode, and by the rules that "always" stored. */
export class Rules {
  readonly events = new Emitter<{ changed: [repo: string] }>();
  /** By repository and the rule's id. */
  readonly #stored: Records<Rule>;

  constructor(uses: { database: Database }) {
    this.#stored = new Records(uses.database, "rule", RULE);
  }

  /** False means that the user is asked. */
  allows(session: Session, ask: PermissionAsk): boolean {
    const mode = stricterMode(session);
    if (mode === "full" || (mode === "auto" && staysInside(session, ask))) return true;
    const needed = rulesFor(session, ask);
    return needed.length > 0 && needed.every((rule) => this.#has(session.repo, rule));
  }

  remember(session: Session, ask: PermissionAsk): void {
    const rule = ruleFor(session, ask);
    if (!rule) throw refusal("noRulePossible");
    const id = idOf(rule);
    this.#stored.put(session.repo, id, { id, ...rule });
    this.events.emit("changed", session.repo);
  }

  /** For the copy of another machine's repository, whose user's rules hold. */
  replace(repo: string, rules: Rule[]): void {
    if (Bun.deepEquals(rules, this.list(repo))) return;
    this.#stored.delete(repo);
    for (const rule of rules) this.#stored.put(repo, rule.id, rule);
  }

  list(repo: string): Rule[] {
    return this.#stored.list(repo);
  }

  /** Takes a rule's id or its pattern. */
  revoke(repo: string, wanted: string): Rule {
    const found = this.list(repo).filter(({ id, pattern }) => id === wanted || pattern === wanted);
    if (!found[0]) throw refusal("noSuchRule", { rule: wanted });
    for (const { id } of found) this.#stored.delete(repo, id);
    this.events.emit("changed", repo);
    return found[0];
  }

  /** A rule that was made for a command inside the sandbox does not let it out. */
  #has(repo: string, wanted: Wanted): boolean {
    return [wanted, { ...wanted, sandboxed: false }].some(
      (rule) => this.#stored.get(repo, idOf(rule))?.pattern === rule.pattern,
    );
  }
}
