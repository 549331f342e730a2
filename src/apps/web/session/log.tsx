import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { webWords } from "../../../i18n/web/app.ts";
import type { LogEntry } from "../../../model/log.ts";
import { Button, More, Waiting } from "../parts.tsx";
import { useCell } from "../state.ts";
import { Entry } from "./entries.tsx";
import { LogWindow } from "./log-window.ts";

const NEAR_END_PX = 48;

/** Only an entry that was rewritten is drawn again. */
const Item = ({ id, entry, isAsking }: { id: string; entry: LogEntry; isAsking: boolean }): JSX.Element =>
  useMemo(
    () => (
      <li data-seq={entry.seq}>
        <Entry id={id} entry={entry} isAsking={isAsking} />
      </li>
    ),
    [entry, isAsking],
  );

export function Log({ id, isBusy, isAsking }: { id: string; isBusy: boolean; isAsking: boolean }): JSX.Element {
  const words = webWords().session;
  const log = useMemo(() => new LogWindow(id), [id]);
  useEffect(() => log.start(), [log]);
  const page = useCell(log.page);
  const [isAway, setAway] = useState(false);
  const scroller = useRef<HTMLDivElement>(null);
  /** The entry at the top of the view, and how far the view was scrolled past it. */
  const place = useRef<{ seq?: string; past: number; top: number }>({ past: 0, top: 0 });

  // Safari does not keep the reader's place when entries come or go above it.
  const keepPlace = (): void => {
    const view = scroller.current;
    const anchor = view?.querySelector<HTMLElement>(`[data-seq="${place.current.seq}"]`);
    if (!view) return;
    const wanted = log.isFollowing
      ? view.scrollHeight
      : anchor
        ? anchor.offsetTop + place.current.past
        : view.scrollTop;
    if (Math.abs(wanted - view.scrollTop) > 1) view.scrollTop = wanted;
    place.current.top = view.scrollTop;
  };
  const notePlace = (): void => {
    const view = scroller.current;
    if (!view) return;
    const top = view.scrollTop;
    const anchor = [...view.querySelectorAll<HTMLElement>("[data-seq]")].find((item) => item.offsetTop >= top);
    const seq = (anchor ?? view.querySelector<HTMLElement>("[data-seq]:last-child"))?.dataset.seq;
    place.current = { seq, past: top - (view.querySelector<HTMLElement>(`[data-seq="${seq}"]`)?.offsetTop ?? 0), top };
    log.isFollowing = log.last === log.page.value?.total && view.scrollHeight - top - view.clientHeight < NEAR_END_PX;
    setAway(!log.isFollowing);
  };
  useLayoutEffect(keepPlace, [page]);
  useEffect(() => {
    const observer = new ResizeObserver(keepPlace);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  const toEnd = async (): Promise<void> => {
    await log.toEnd();
    setAway(false);
  };

  return (
    <div class="log">
      <div
        class="scroll"
        ref={scroller}
        onScroll={({ currentTarget }) => currentTarget.scrollTop === place.current.top || notePlace()}
        onToggleCapture={() => requestAnimationFrame(notePlace)}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        role="log"
        aria-label={words.log}
        aria-busy={isBusy}
      >
        <div class="page">
          {!page && <Waiting />}
          {log.first > 1 && <More label={words.earlier} at={log.first} onMore={() => log.earlier()} />}
          <ol>
            {page?.entries.map((entry) => (
              <Item key={entry.seq} id={id} entry={entry} isAsking={isAsking} />
            ))}
          </ol>
          {page && log.last < page.total && <More label={words.later} at={log.last} onMore={() => log.later()} />}
        </div>
      </div>
      {isAway && <Button icon="down" kind="to-end" label={words.latest} onPress={toEnd} />}
    </div>
  );
}
