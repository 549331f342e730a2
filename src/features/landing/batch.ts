import { availableParallelism } from "node:os";
import * as z from "zod/mini";
import { hasCode, notice, refusal } from "../../i18n/errors.ts";
import type { MergeStrategy } from "../../model/settings.ts";
import { Records } from "../../platform/database/records.ts";
import type { Core, Operation } from "../sessions/index.ts";
import { Slots } from "../verify/slots.ts";
import type { Check } from "../verify/verifier.ts";
import {
  Assembly,
  type AssemblyUses,
  BaseMoved,
  ChainConflict,
  CheckFailed,
  type Link,
  type Part,
} from "./assembly.ts";
import { BaseBranch } from "./base-branch.ts";
import type { Candidate, Candidates } from "./candidates.ts";
import type { Journal, Move } from "./journal.ts";
import type { Lander } from "./land.ts";
import { baseOf, type Obstacles } from "./obstacles.ts";
import type { OwnWork } from "./own-work.ts";
import { type Member, type Refusal, type Sifted, sift } from "./sift.ts";
import { Stop } from "./stop.ts";

/** How often a batch starts again because the base moved under it. */
const TRIES = 10;

interface Uses extends AssemblyUses, Core<"database"> {
  ownWork: OwnWork;
  obstacles: Obstacles;
  candidates: Candidates;
  lander: Lander;
  journal: Journal;
}

/** A session in a batch. Its operation is held until one of the two functions is called, and only the first counts. */
export interface Applicant extends Member {
  op: Operation;
  strategy: MergeStrategy;
  /** A trial has no move. */
  accept(move: Move | null): void;
  refuse(error: unknown): void;
}

export interface BatchOptions {
  /** All land, or none. */
  whole?: boolean;
  /** Builds and verifies, and moves nothing. */
  trial?: boolean;
  /** Sessions that belong to it, or that one of it is stacked on, and that cannot take part. */
  absent: string[];
}

/** What the latest trial saw fail, so that a merge of the same sessions need not run it again. */
const Trial = z.object({ key: z.string(), failures: z.array(z.tuple([z.string(), z.custom<Check>()])) });

/** Takes sessions of one base from their worktrees to one move of that base. */
class Batch {
  readonly #candidates = new Map<string, Candidate>();
  /** The refusals that hold whatever else lands. */
  readonly #known = new Map<string, Refusal>();
  readonly #base: BaseBranch;

  constructor(
    private readonly uses: Uses,
    private readonly applicants: [Applicant, ...Applicant[]],
    private readonly options: BatchOptions,
    private readonly failures: Map<string, Check>,
  ) {
    const [{ op }] = applicants;
    this.#base = new BaseBranch(uses.workspaces, op, baseOf(uses.sessions.get(op.id)));
    for (const id of options.absent) this.#known.set(id, { kind: "held", by: id });
  }

  async run(): Promise<void> {
    const slots = new Slots(availableParallelism());
    await Promise.all(
      this.applicants.map((applicant) =>
        slots.run(applicant.op.signal, () => this.#prepare(applicant)).catch((error) => this.#drop(applicant, error)),
      ),
    );
    for (let tries = 0; tries < TRIES; ) {
      const left = this.applicants.filter(({ id }) => !this.#known.has(id));
      const signal = AbortSignal.any(left.map(({ op }) => op.signal));
      try {
        if (left.length === 0 || (await this.#try(left, signal))) return;
        tries++;
      } catch (error) {
        if (error instanceof BaseMoved) tries++;
        else if (!signal.aborted) throw error;
        for (const one of left) if (one.op.signal.aborted) this.#drop(one, one.op.signal.reason);
      }
    }
    throw refusal("landingBaseRestless", { base: this.#base.name, tries: TRIES });
  }

  async #prepare({ id, op, accept }: Applicant): Promise<void> {
    const earlier = !this.options.trial && (await this.uses.lander.landedEarlier(op));
    if (!earlier) return void this.#candidates.set(id, await this.uses.candidates.make(op));
    this.#known.set(id, { kind: "empty" });
    accept(earlier);
  }

  #drop({ id, refuse }: Applicant, error: unknown): void {
    this.#known.set(id, hasCode(error, "landingNothing") ? { kind: "empty" } : { kind: "unbuilt", error });
    refuse(error);
  }

  /** Builds, guards, verifies and moves. False if the base moved in the meantime. */
  async #try(applicants: Applicant[], signal: AbortSignal): Promise<boolean> {
    const { whole, trial } = this.options;
    const base = this.#base;
    const tip = await base.tip();
    const parts = new Map<string, Part>();
    for (const applicant of applicants) {
      const part = await this.#partOf(applicant).catch((error) => this.#drop(applicant, error));
      if (part && part.footing.tip !== tip) return false;
      if (part) parts.set(applicant.id, part);
    }
    // The move checks this again. Here it saves the wait for a verdict that could not be used.
    const assertFits = trial ? undefined : await base.checker(tip);
    await using assembly = new Assembly(this.uses, parts, { base, tip, signal, assertFits, failures: this.failures });
    const sifted = await sift(this.applicants, assembly, { whole, known: this.#known });
    signal.throwIfAborted();
    const moves = trial ? [] : await this.#move(sifted.chain, parts);
    if (moves) this.#conclude(sifted, moves, parts);
    return moves !== null;
  }

  async #partOf({ id, op, strategy }: Applicant): Promise<Part> {
    const candidate = this.#candidates.get(id) as Candidate;
    const footing = await this.uses.ownWork.footing(op, candidate.head);
    const obstacle = await this.uses.obstacles.ofBase(op, footing);
    if (obstacle) throw obstacle;
    return { op, candidate, footing, strategy: candidate.leftOut.files.length > 0 ? "squash" : strategy };
  }

  /** The base moves once, to the end of the chain. Null if it is no longer where the chain begins. */
  async #move(chain: Link[], parts: Map<string, Part>): Promise<Move[] | null> {
    const { database, journal, setLanding } = this.uses;
    const [first, last] = [chain[0], chain.at(-1)];
    if (!first || !last) return [];
    const ends = { from: first.from, to: last.commit };
    const moves = chain.map(({ id, from, commit: to, strategy }, index): Move => {
      const { candidate, footing } = parts.get(id) as Part;
      const { tree, leftOut, uncommitted, ignored } = candidate;
      const batch = chain.length > 1 ? { ...ends, index, first: first.id } : undefined;
      const work = { from: footing.from, to: tree };
      return { base: this.#base.name, from, to, strategy, work, leftOut, uncommitted, ignored, batch };
    });
    const startedAt = Date.now();
    database.transaction(() => {
      for (const [index, { id }] of chain.entries()) journal.put(id, "", { move: moves[index], startedAt });
    })();
    for (const { id } of chain) setLanding(id, { landing: "moving" });
    const base = new BaseBranch(this.uses.workspaces, (parts.get(first.id) as Part).op, this.#base.name);
    return (await base.advance(ends.from, ends.to, startedAt)) ? moves : null;
  }

  #conclude({ chain, refusals }: Sifted<Link>, moves: Move[], parts: Map<string, Part>): void {
    const { verifier, lander } = this.uses;
    for (const { id, accept, refuse } of this.applicants) {
      const [cause, tree] = [refusals.get(id), parts.get(id)?.candidate.tree];
      const move = moves[chain.findIndex((link) => link.id === id)];
      if (!tree) continue;
      if (cause) refuse(this.#errorOf(id, cause, tree));
      else if (!move) accept(null);
      else {
        verifier.noteResult(id, { passed: true, output: "", tree, mergedInto: move.base });
        lander.noteMove(id, move);
        accept(move);
      }
    }
  }

  #errorOf(id: string, cause: Refusal, tree: string): unknown {
    const { sessions, verifier } = this.uses;
    const { whole, trial } = this.options;
    const base = this.#base.name;
    if (cause.kind === "empty") return refusal("landingNothing", { branch: sessions.get(id).branch, base });
    if (cause.kind === "held") return refusal("batchHeld", { id: cause.by });
    const { error } = cause;
    // Where the others do not land, nothing is wrong between this session and the base.
    const othersLand = !trial && !whole;
    if (error instanceof ChainConflict && !othersLand) return refusal("batchConflict", error.about);
    if (cause.kind === "unbuilt" || !(error instanceof CheckFailed)) return error;
    const { partners } = cause;
    if (partners.length > 0 && !othersLand) return new Stop(notice("batchClash", { ids: partners }), error.output);
    if (error.notice.code !== "landingSetupFailed")
      verifier.noteResult(id, { passed: false, output: error.check.output, tree, mergedInto: base });
    if (this.applicants.length === 1) return error;
    const why = partners.length > 0 ? notice("batchFailsWith", { ids: partners }) : notice("batchFailsAlone");
    return new Stop({ ...error.notice, cause: why }, error.output);
  }
}

export class Batches {
  readonly #trials: Records<z.infer<typeof Trial>>;

  constructor(private readonly uses: Uses) {
    this.#trials = new Records(uses.database, "trial", Trial);
  }

  /** Never rejects, and accepts or refuses every applicant. Parents come before their children. */
  async run([first, ...others]: Applicant[], options: BatchOptions): Promise<void> {
    if (!first) return;
    const { sessions, scripts } = this.uses;
    const applicants: [Applicant, ...Applicant[]] = [first, ...others];
    try {
      const { repo } = sessions.get(first.id);
      const commands = [scripts.command(first.id, "setup"), scripts.command(first.id, "verify")];
      const key = JSON.stringify([applicants.map(({ id }) => id).sort(), commands]);
      const trial = this.#trials.get(repo);
      const failures = new Map(trial?.key === key && !options.trial ? trial.failures : []);
      // A failure counts once, so that one whose cause lay outside the files can be tried again.
      if (trial?.key === key) this.#trials.delete(repo);
      await new Batch(this.uses, applicants, options, failures).run();
      if (options.trial && failures.size > 0) this.#trials.put(repo, "", { key, failures: [...failures] });
    } catch (error) {
      for (const { refuse } of applicants) refuse(error);
    }
  }
}
