import * as z from "zod/mini";
import { refusal } from "../../i18n/errors.ts";
import { PROJECT_COMMANDS, type ProjectCommand } from "../../model/settings.ts";
import { Records } from "../../platform/database/records.ts";
import type { Location } from "../../platform/git/location.ts";
import type { TrustView } from "../../protocol/workspaces.ts";
import type { Core } from "../sessions/index.ts";
import { agentCodeIn, type SelfRunning, withScripts } from "./self-running.ts";

/** A piece of code, with the name under which the user is shown it. */
export interface LabelledCode {
  item: SelfRunning;
  label: string;
}

const hash = (value: unknown): string => Bun.SHA256.hash(JSON.stringify(value), "hex");

export const sourcesOf = (items: SelfRunning[]): string[] => [...new Set(items.map(({ source }) => source))];

/** Which of a repository's self-running code the user has seen and trusted. */
export class Trust {
  /** By repository and the code's hash. */
  readonly #trusted: Records<true>;

  /** The repositories whose `teardown` has failed in the sandbox. */
  readonly #teardownOffers: Records<true>;

  constructor(private readonly uses: Core<"database" | "settings">) {
    this.#trusted = new Records(uses.database, "trusted", z.literal(true));
    this.#teardownOffers = new Records(uses.database, "teardown-offer", z.literal(true));
  }

  untrusted(repo: string, items: SelfRunning[]): SelfRunning[] {
    return items.filter((item) => !this.#trusted.get(repo, hash(item)));
  }

  assert(repo: string, items: SelfRunning[]): void {
    const sources = sourcesOf(this.untrusted(repo, items));
    if (sources.length > 0) throw refusal("untrusted", { sources });
  }

  grant(repo: string, items: SelfRunning[]): void {
    for (const item of items) this.#trusted.put(repo, hash(item), true);
  }

  assertCheckout(location: Location): void {
    this.assert(location.repo, this.#codeOfCheckout(location));
  }

  /** The repository's own command, with the scripts that it names as `root` has them. */
  scriptCode(checkout: string, name: ProjectCommand, root = checkout): SelfRunning[] {
    const text = this.uses.settings.declaredBy(checkout)[name];
    if (!text) return [];
    const item = { source: `.codiva/config.json: ${name}`, text };
    // What `verify` and `run` name is the work under test, which changes with every session and runs in the sandbox.
    return name === "verify" || name === "run" ? [item] : withScripts(root, item);
  }

  /** Stands for running this `teardown`, with the scripts that it names, outside the sandbox in every session. */
  unconfinedTeardown(checkout: string): SelfRunning[] {
    const text = this.uses.settings.forRepository(checkout).teardown;
    return text ? withScripts(checkout, { source: "teardown (no sandbox)", text }) : [];
  }

  /** Adds that to what the user is next shown, until they trust it. */
  offerUnconfinedTeardown(repo: string): void {
    this.#teardownOffers.put(repo, "", true);
  }

  /**
   * Shows the checkout's code and `more`. With `grant`, trusts it first; a string there must be the digest of what
   * the user was shown.
   */
  review(location: Location, more: LabelledCode[], grant: boolean | string = false): TrustView {
    const offered = this.#teardownOffers.get(location.repo) ? this.unconfinedTeardown(location.checkout) : [];
    const all = [
      ...[...this.#codeOfCheckout(location), ...offered].map((item) => ({ item, label: item.source })),
      ...more,
    ];
    const code = [...Map.groupBy(all, ({ item }) => hash(item)).values()].flatMap((same) => same.slice(0, 1));
    const items = code.map(({ item }) => item);
    const digest = hash(items);
    if (typeof grant === "string" && grant !== digest) throw refusal("trustOutdated");
    if (grant !== false) this.grant(location.repo, items);
    if (grant !== false) this.#teardownOffers.delete(location.repo);
    return {
      trusted: this.untrusted(location.repo, items).length === 0,
      digest,
      items: code.map(({ item, label }) => ({ source: label, text: item.text })),
    };
  }

  #codeOfCheckout({ checkout, subdirectory }: Location): SelfRunning[] {
    return [
      ...PROJECT_COMMANDS.flatMap((name) => this.scriptCode(checkout, name)),
      ...agentCodeIn(checkout, subdirectory),
    ];
  }
}
