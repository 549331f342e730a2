import { AWAY_MS } from "../../../model/limits.ts";
import type { ParamsOf } from "../../../protocol/contract.ts";
import type { Digest } from "../../../protocol/pipeline.ts";
import { digestHeadline, digestSections, hasNews, joinDigests } from "../../../view/digest.ts";
import type { App } from "../context.ts";
import { cut, wrap } from "../lines.ts";
import type { ModalOptions } from "../modals.ts";
import { beside } from "../pane.ts";
import { styled, theme } from "../theme.ts";
import { tell } from "./ask.ts";

const LOOK_EVERY_MS = 30_000;

/** Of all that the app shows. A host that is out of reach is left out. */
export async function readDigest({ fleet }: App, since?: ParamsOf<"digest">["since"]): Promise<Digest> {
  const hosts = fleet.hosts.filter((host) => host === fleet.home || host.live.reachable);
  return joinDigests(await Promise.all(hosts.map(({ link }) => link.call("digest", { all: fleet.showsAll, since }))));
}

/** The detail stands beside the title where there is room, and else under it. */
function itemLines(title: string, detail: string, width: number): string[] {
  const details = (room: number): string[] => (detail ? wrap(detail, room).map(theme.dim) : []);
  if (width < 100) return [cut(`  ${title}`, width), ...details(width - 4).map((line) => `    ${line}`)];
  const left = Math.floor(width / 3);
  return [...beside({ lines: [cut(`  ${title}`, left - 2)] }, left, { lines: details(width - left) }).lines];
}

export function showDigest(app: App, digest: Digest, options?: ModalOptions): Promise<void> {
  const body = (width: number): string[] =>
    digestSections(digest).flatMap(({ heading, items }, index) => [
      ...(index > 0 ? [""] : []),
      theme.bold(styled(heading)),
      ...items.flatMap(({ title, detail }) => itemLines(title, detail, width)),
    ]);
  return tell(app, digestHeadline(digest), body, options);
}

/** Offers the digest, in a line that takes no key, when the app was closed or has been left alone for a while. */
export function offerDigests(app: App): void {
  let offered = new AbortController();
  let toldUpTo = 0;
  const offer = async (since: number | "away"): Promise<void> => {
    toldUpTo = Date.now();
    // Nobody has asked for it, so a failure is not worth a message.
    const digest = await readDigest(app, since).catch(() => null);
    if (!digest || !hasNews(digest)) return;
    offered.abort();
    offered = new AbortController();
    await showDigest(app, digest, { unasked: true, isNews: true, signal: offered.signal });
  };
  app.attempt(offer("away"));
  setInterval(() => {
    const { lastKeyAt, fleet } = app;
    const isUntold = fleet.entries.some(({ row }) => (row.finishedAt ?? 0) > Math.max(lastKeyAt, toldUpTo));
    if (isUntold && Date.now() - lastKeyAt >= AWAY_MS) app.attempt(offer(lastKeyAt));
  }, LOOK_EVERY_MS).unref();
}
