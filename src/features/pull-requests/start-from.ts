import { type Address, type Forge, isSameProject, type Pull } from "../../forge/contract.ts";
import { forgeAt, forgeHost, parseLink } from "../../forge/forges.ts";
import { findRoute, type Route, remoteFor, requireRoute, siblingUrl } from "../../forge/route.ts";
import { CodedError, refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { contains } from "../../platform/git/history.ts";
import type { Location } from "../../platform/git/location.ts";
import { branchRef, isBranchName, readRefs, resolveCommit } from "../../platform/git/refs.ts";
import { fetchBranch, fetchRef, trackingRef } from "../../platform/git/remote.ts";
import type { GitPlace } from "../../platform/git/runner.ts";
import type { ParamsOf } from "../../protocol/contract.ts";
import type { Caller, Core, Sessions } from "../sessions/index.ts";
import type { Tasks } from "../turns/tasks.ts";
import type { Branches } from "../workspaces/branches.ts";
import { BRANCH_REFS } from "../workspaces/branches.ts";
import type { Ledger, Ledgers } from "./ledger.ts";
import { topicPrompt } from "./messages.ts";
import type { Poller } from "./poller.ts";

interface Uses extends Core<"sessions" | "settings"> {
  branches: Branches;
  tasks: Tasks;
  ledgers: Ledgers;
  poller: Poller;
}

interface Continuation {
  branch: string;
  startCommit: string;
  destination: Ledger["destination"];
}

async function addressOf(place: GitPlace, given: string): Promise<Address> {
  const reference = given.trim().normalize("NFKC");
  const number = Number(/^#?([1-9]\d{0,8})$/.exec(reference)?.[1]);
  if (number) return { project: (await requireRoute(place)).target, number };
  const link = parseLink(reference);
  if (!link) throw refusal("forgeBadReference", { reference: given });
  const host = await forgeHost(link.project.host, place);
  if (!host) throw refusal("forgeUnknown", { url: reference });
  return { project: { ...link.project, host }, number: link.number };
}

async function readOpenPull(sessions: Sessions, forge: Forge, address: Address): Promise<Pull> {
  const [lookup] = await forge.look([address]);
  if (lookup?.answer !== "found") throw lookup ? new CodedError(lookup.reason) : new Error("No answer");
  const { pull } = lookup;
  if (pull.phase !== "open") throw refusal("prEnded", { number: pull.number, merged: pull.phase === "merged" });
  const holder = sessions.all().find((session) => isLive(session) && session.prs[0]?.url === pull.url);
  if (holder) throw refusal("prHasSession", { number: pull.number, id: holder.id });
  return pull;
}

/**
 * Fetches the pull request. The session works on the branch of the same name, unless that is in a fork, is checked
 * out, or lacks commits of the pull request here: then it gets a branch of its own, and pushes to the other.
 */
async function fetchPull(
  { settings, branches }: Uses,
  { repo, checkout }: Location,
  place: GitPlace,
  forge: Forge,
  route: Route,
  pull: Pull,
): Promise<Continuation> {
  const source = remoteFor(route.remotes, pull.project);
  if (!source) throw refusal("prOtherProject", { project: pull.project.path });
  const holder = pull.fork === null ? source : remoteFor(route.remotes, { ...pull.project, path: pull.fork });
  const from = holder ? branchRef(pull.branch) : forge.headRef(pull);
  const to = holder ? trackingRef(holder.name, pull.branch) : trackingRef(source.name, from.replace("refs/", ""));
  const fetched = await fetchRef(place, (holder ?? source).name, from, to);
  const startCommit = fetched && (await resolveCommit(place, to));
  if (!startCommit || pull.fork === "") throw refusal("prBranchGone", { number: pull.number });
  await fetchBranch(place, source.name, pull.base);
  if (source.name !== route.origin.name) await fetchBranch(place, route.origin.name, pull.base);

  const refs = await readRefs(place, BRANCH_REFS);
  const local = refs.get(branchRef(pull.branch));
  const isUsable = !local || (!local.worktree && (await contains(place, local.commit, startCommit)));
  const keepsName = holder && isUsable && pull.branch !== pull.base && (await isBranchName(place, pull.branch));
  const { branchPrefix } = settings.forRepository(checkout);
  const branch = keepsName ? pull.branch : branches.pick(repo, `${branchPrefix}pr-${pull.number}`, refs);
  const remote = holder?.name ?? siblingUrl(source, pull.fork ?? source.project.path);
  return { branch, startCommit, destination: { remote, branch: pull.branch } };
}

/** Issues and pull requests share their numbers, so the forge says which one is meant. */
export async function startFrom(uses: Uses, caller: Caller, params: ParamsOf<"pr.start">): Promise<Session> {
  const { sessions, tasks, ledgers, poller } = uses;
  const { kind, reference, prompt: instruction, ...options } = params;
  const location = await caller.locate(options.cwd);
  const place = { cwd: location.checkout, env: caller.env };
  const address = await addressOf(place, reference);
  const forge = forgeAt(address.project.host, place);
  const topic = await forge.topic(address);
  if (topic.kind !== kind) throw refusal("forgeWrongKind", { number: address.number, isIssue: topic.kind === "issue" });
  const task = { ...options, title: options.title ?? topic.title, prompt: topicPrompt(topic, instruction) };

  if (kind === "issue") {
    const session = await tasks.draft(caller, task);
    const target = (await findRoute(place))?.target;
    const prefix = target && isSameProject(target, address.project) ? "" : address.project.path;
    ledgers.update(session.id, { issue: `${prefix}#${address.number}` });
    return tasks.accept(caller, session, task);
  }
  if (options.base !== undefined) throw refusal("prHasBase", { number: address.number });
  const route = await requireRoute(place);
  const pull = await readOpenPull(sessions, forge, address);
  const { branch, startCommit, destination } = await fetchPull(uses, location, place, forge, route, pull);
  const placed = { ...task, base: pull.base, branch: options.branch ?? branch };
  const session = await tasks.draft(caller, placed, { startCommit });
  ledgers.update(session.id, { destination, own: pull.url });
  tasks.accept(caller, session, task);
  poller.adopt(session.id, pull);
  return session;
}
