// What goes out to a seat. This file is the whole of it: commits, a few settings, and what the user has named.
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { notice, refusal } from "../../i18n/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Session } from "../../model/session.ts";
import { readRepositoryPrompt } from "../../platform/config/prompt.ts";
import { removeFolder } from "../../platform/files.ts";
import { readConfig } from "../../platform/git/config.ts";
import { resolveCommit } from "../../platform/git/refs.ts";
import { type GitOptions, type GitPlace, git, gitBytes, splitNul } from "../../platform/git/runner.ts";
import { isPopulated, submodulePaths, submodulePlace } from "../../platform/git/submodules.ts";
import { lfsFilesOf } from "../../platform/git/transfer.ts";
import { Serial } from "../../platform/serial.ts";
import { type Files, Holdings, OwnerSettings, type Setting, type Task } from "../../protocol/guests.ts";
import type { Probes } from "../accounts/probes.ts";
import { AGENT_SOURCES, agentCodeIn, scriptFilesOf } from "../permissions/self-running.ts";
import type { Trust } from "../permissions/trust.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import { handoff } from "../turns/handoff.ts";
import { loadMessage } from "../turns/messages.ts";
import type { Branches } from "../workspaces/branches.ts";
import type { Carrying } from "../workspaces/carrying.ts";
import type { Checkpoints, Preparation, Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import { checkoutOf } from "../workspaces/place.ts";
import { onIndexCopy } from "../workspaces/worktree/snapshot.ts";
import { CHUNK_BYTES, filesOf, findLarge, isSameState, largeStoresOf, objectsOf, writePack } from "./files.ts";
import { checked, conversationCopy } from "./incoming.ts";
import type { Line } from "./links.ts";
import type { Stay } from "./stay.ts";

export interface OutgoingUses extends Core<"paths" | "settings" | "sessions" | "logs"> {
  probes: Probes;
  trust: Trust;
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  preparation: Preparation;
  branches: Branches;
  carrying: Carrying;
  parents: Parents;
}

/** One session's use of one line. */
export interface Trip extends Scope {
  stay: Stay;
  line: Line;
}

const MB = 2 ** 20;

export class Outgoing {
  /** Sessions that start together send a repository's history once. */
  readonly #sending = new Serial();

  constructor(private readonly uses: OutgoingUses) {}

  /** Readies the worktree here, and refuses code in it that would run by itself there and is not trusted. */
  async prepare(op: Operation): Promise<Files> {
    const { sessions, preparation, checkpoints, workspaces, carrying, trust } = this.uses;
    const isNew = !workspaces.records.get(op.id);
    const looking = isNew ? carrying.lookAtCheckout(op).catch(() => null) : null;
    await preparation.prepareFiles(op);
    carrying.noteChanges(op.id, await looking);
    const session = sessions.get(op.id);
    preparation.assertTrusted(session);
    const scripts = (["verify", "teardown"] as const).flatMap((name) => trust.scriptCode(checkoutOf(session), name));
    trust.assert(session.repo, scripts);
    const latest = checkpoints.latest(op.id);
    if (isNew && latest) return filesOf(latest);
    const present = await checkpoints.snapshot(op);
    if (!latest || !isSameState(present, latest)) await checkpoints.now(op, present);
    return filesOf(present);
  }

  /** Sends the objects that the seat lacks for `files`, and returns the rest of what a guest needs. */
  async send(trip: Trip, files: Files): Promise<{ setting: Setting; isNew: boolean }> {
    const { sessions, settings, workspaces, checkpoints, branches, parents } = this.uses;
    const { id, stay } = trip;
    const session = sessions.get(id);
    const { title, agent, branch, subdirectory, base } = session;
    const checkout = checkoutOf(session);
    const workspace = workspaces.worktree(trip);
    const start = checkpoints.latest(id)?.base ?? workspace.startCommit;
    const [tips, usersTip, agentFiles, identity, extraFiles, holdings] = await Promise.all([
      checkpoints.baseTips(trip),
      session.turns > 1 || !session.ownsBranch ? branches.userCommits(trip) : null,
      this.#agentFiles(trip, session),
      readConfig(workspaces.repository(trip), "^user\\.(name|email)$"),
      this.#extraFiles(trip, session),
      this.#look(trip),
    ]);
    const stacked = parents.get(id).commits.slice(-10);
    const wanted = [
      ...tips,
      start,
      ...stacked,
      ...[usersTip, agentFiles].filter((one) => one !== null),
      ...(isSameState(files, holdings.files) ? [] : objectsOf(files)),
    ];
    if (wanted.some((tip) => !holdings.commits.includes(tip))) await this.sendCommits(trip, workspace, wanted);
    await this.#sendSubmodules(trip, workspace, "");
    const own = settings.forRepository(checkout);
    const sandboxEnv = own.sandboxEnv.filter((name) => own.remoteEnv.includes(name));
    const setting = {
      ...{
        key: stay.key,
        cache: stay.cache,
        title,
        agent,
        branch,
        subdirectory,
        start,
        files,
        agentFiles,
        extraFiles,
      },
      mode: session.nextMode ?? session.mode,
      base: base === null ? null : { name: base, tips },
      parents: stacked,
      // An empty command takes the place of one that is set there.
      settings: OwnerSettings.parse({ setup: "", teardown: "", verify: "", ...own, sandboxEnv }),
      usesLfs: largeStoresOf(workspaces, trip).length > 0,
      isSandbox: stay.seat?.isSandbox ?? false,
      prompt: readRepositoryPrompt(checkout),
      identity: [...identity] as Setting["identity"],
      env: stay.sentEnv,
    };
    return { setting, isNew: holdings.isNew };
  }

  sendCommits(trip: Trip, place: GitPlace, tips: string[], submodule?: string): Promise<void> {
    const cache = trip.stay.cache;
    return this.#sending.run(JSON.stringify([trip.stay.seat?.prefix, cache]), async () => {
      const { commits } = await this.#look(trip, submodule);
      const missing = [...new Set(tips)].filter((tip) => !commits.includes(tip));
      if (missing.length === 0) return;
      const gitDir = place.gitDir ?? (await git(place, ["rev-parse", "--absolute-git-dir"]));
      const folder = await mkdtemp(join(gitDir, "objects/tmp_"));
      try {
        const pack = await writePack(place, missing, commits, folder);
        const upload = pack && (await this.#upload(trip, pack));
        const boundary = join(gitDir, "shallow");
        const shallow = (existsSync(boundary) && readFileSync(boundary, "utf8").match(/\w+/g)) || [];
        const large = submodule ? [] : await this.#uploadLarge(trip, place, missing);
        await trip.line.call("guest.receive", { cache, submodule, upload, tips: missing, shallow, large });
      } finally {
        await removeFolder(folder);
      }
    });
  }

  /** A guest that `isNew` gets the file of the conversation, if one has come home. */
  async taskOf(trip: Trip, turn: number, seq: number, isNew: boolean): Promise<Task> {
    const { sessions, settings, logs, probes, paths } = this.uses;
    const { id, env, stay } = trip;
    const { agent, checkout } = sessions.get(id);
    const configured = await probes.configuredFor(agent, settings.forRepository(checkout), { cwd: checkout, env });
    const conversation = sessions.get(id).conversations[agent] ?? null;
    const copy = conversation && conversationCopy(paths, id, conversation.id);
    const upload = isNew && copy && existsSync(copy) ? await this.#upload(trip, copy) : null;
    const session = sessions.get(id);
    const { briefings, chosenModel, planning, requestCount, tokens, context, costUsd, plan } = session;
    return {
      ...{ turn, briefings, conversation, upload },
      message: this.messageOf(id, seq),
      unseen: handoff(logs, session),
      recap: handoff(logs, { ...session, handoffAfter: 0 }),
      wantsTitle: session.titleSource === "prompt" && seq === 1,
      isLast: !stay.keepsSeat,
      round: session.stage ? session.round : null,
      choices: { chosenModel, effort: session.effort ?? configured.effort, planning },
      tallies: { requestCount, tokens, context, costUsd, plan },
    };
  }

  messageOf(id: string, seq: number): Task["message"] {
    const { text, images } = loadMessage(this.uses.logs, id, seq);
    const entry = this.uses.logs.entry(id, seq);
    const attached = images.map(({ path, mediaType }) => ({ mediaType, base64: readFileSync(path, "base64") }));
    const marks = entry?.kind === "user" && { automatic: entry.automatic, unasked: entry.unasked };
    return { seq, text, images: attached as Task["message"]["images"], ...marks };
  }

  async #look({ stay, line }: Trip, submodule?: string) {
    const holdings = await line.call("guest.look", { key: stay.key, cache: stay.cache, submodule });
    return checked(stay.place, Holdings, holdings);
  }

  async #sendSubmodules(trip: Trip, place: GitPlace, prefix: string): Promise<void> {
    for (const path of (await submodulePaths(place)).values()) {
      const submodule = submodulePlace(place, path);
      const commit = isPopulated(submodule) && (await resolveCommit(submodule, "HEAD"));
      if (!commit) continue;
      await this.sendCommits(trip, submodule, [commit], join(prefix, path));
      await this.#sendSubmodules(trip, submodule, join(prefix, path));
    }
  }

  /** Only the Git LFS files of the tips themselves travel, and not those of their history. */
  async #uploadLarge(trip: Trip, place: GitPlace, tips: string[]): Promise<{ file: string; upload: string }[]> {
    const stores = largeStoresOf(this.uses.workspaces, trip);
    if (stores.length === 0) return [];
    const large = [
      ...new Set(
        await lfsFilesOf(
          place,
          tips.map((tip) => `${tip}^{tree}`),
        ),
      ),
    ];
    const answer = await trip.line.call("guest.lacks", { cache: trip.stay.cache, large });
    const lacking = new Set(checked(trip.stay.place, z.array(z.string()), answer));
    const uploads = [];
    for (const file of large.filter((one) => lacking.has(one))) {
      const path = findLarge(stores, file);
      if (path) uploads.push({ file, upload: await this.#upload(trip, path) });
    }
    return uploads;
  }

  async #upload({ id, stay, line, signal }: Trip, path: string): Promise<string> {
    const { sessions } = this.uses;
    const upload = crypto.randomUUID();
    const file = Bun.file(path);
    try {
      for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
        signal?.throwIfAborted();
        const progress = { place: stay.place, done: Math.floor(offset / MB), total: Math.ceil(file.size / MB) };
        if (offset > 0) sessions.setNote(id, "place", notice("placeSending", progress));
        const data = (await file.slice(offset, offset + CHUNK_BYTES).bytes()).toBase64();
        await line.call("guest.put", { upload, offset, data });
      }
    } finally {
      sessions.setNote(id, "place", null);
    }
    return upload;
  }

  /** The tracked ones among the checkout's settings for agents and the scripts that those name, as they are now. */
  async #agentFiles(scope: Scope, session: Session): Promise<string | null> {
    const { workspaces } = this.uses;
    const checkout = checkoutOf(session);
    const tops = Object.keys(AGENT_SOURCES).map((path) => path.replace(/\/.*/, ""));
    const present = [...new Set(tops)].filter((name) => existsSync(join(checkout, name)));
    if (present.length === 0) return null;
    const scripts = agentCodeIn(checkout, "").flatMap(({ text }) => scriptFilesOf(checkout, text));
    const store = workspaces.store(scope);
    const patterns = [...present, ...scripts].map((path) => `:(top,literal)${path}`);
    const input = await gitBytes(store, ["ls-files", "-z", "--", ...patterns]);
    const build = async (options: GitOptions): Promise<string> => {
      await git(store, ["update-index", "--add", "--remove", "-z", "--stdin"], { ...options, input });
      return git(store, ["write-tree"], options);
    };
    return input.length > 0 ? onIndexCopy(workspaces.worktree(scope), build, "") : null;
  }

  async #extraFiles(scope: Scope, session: Session): Promise<Setting["extraFiles"]> {
    const checkout = checkoutOf(session);
    const { remoteFiles } = this.uses.settings.forRepository(checkout);
    if (remoteFiles.length === 0) return [];
    const patterns = remoteFiles.map((pattern) => `:(top,glob)${pattern}`);
    const flags = ["-z", "--others", "--ignored", "--exclude-standard"];
    const named = splitNul(
      await git(this.uses.workspaces.repository(scope), ["ls-files", ...flags, "--", ...patterns]),
    );
    const files = named.flatMap((path) => {
      const stats = statSync(join(checkout, path), { throwIfNoEntry: false });
      return stats?.isFile() ? { path, stats } : [];
    });
    if (files.reduce((sum, { stats }) => sum + stats.size, 0) > LIMITS.remoteFilesBytes)
      throw refusal("remoteFilesTooLarge", { megabytes: LIMITS.remoteFilesBytes / MB });
    return files.map(({ path, stats }) => ({
      path,
      base64: readFileSync(join(checkout, path), "base64"),
      executable: (stats.mode & 0o100) !== 0,
    }));
  }
}
