import type { Database } from "bun:sqlite";
import { refusal } from "../../i18n/errors.ts";
import { isBusy, isLive } from "../../model/rest.ts";
import { rowOf } from "../../model/row.ts";
import type { Session } from "../../model/session.ts";
import { titleOf } from "../../model/text.ts";
import { nearestNotices, searchEntries } from "../../platform/database/search.ts";
import { type LogPage, logMethods } from "../../protocol/logs.ts";
import { sessionMethods } from "../../protocol/sessions.ts";
import type { LogWatchers } from "./log-watchers.ts";
import type { Logs } from "./logs.ts";
import { acting, type Handlers, serve } from "./serve.ts";
import type { Sessions } from "./sessions.ts";
import type { RowWatchers } from "./watchers.ts";

/** Resolves at the next change of any session, or when the client leaves. */
function nextChange(sessions: Sessions, gone: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      stopListening();
      gone.removeEventListener("abort", end);
      resolve();
    };
    const stopListening = sessions.events.on("changed", end);
    gone.addEventListener("abort", end);
  });
}

export function sessionHandlers({ sessions, rowWatchers }: { sessions: Sessions; rowWatchers: RowWatchers }): Handlers {
  return serve(sessionMethods, {
    "session.list": async ({ cwd, all }, caller) => {
      const location = await caller.tryLocate(cwd);
      if (all) return sessions.listed(null).filter(caller.sees).map(rowOf);
      return (location ? sessions.inRepository(location.repo) : sessions.all())
        .filter(isLive)
        .filter(caller.sees)
        .map(rowOf);
    },
    "session.get": ({ id }, caller) => rowOf(caller.session(id)),
    "session.watch": async ({ cwd, all, history = false }, caller) => {
      const repo = (await caller.tryLocate(cwd))?.repo ?? null;
      const { rows, older } = rowWatchers.watch(caller, all ? null : repo, history);
      // Someone is at the terminal app, so the work that waits in the repositories that it shows can go on.
      if (caller.isApp) for (const shown of new Set(rows.map((row) => row.repo))) caller.offer(shown);
      return { repo, rows, older };
    },
    "session.wait": async ({ ids }, caller) => {
      const awaited = ids.map((id) => caller.session(id));
      // A queued turn that has no environment would keep the caller waiting for ever.
      for (const { repo } of awaited) caller.offer(repo);
      const current = (): Session[] => awaited.flatMap(({ id }) => sessions.find(id) ?? []);
      while (!caller.gone.aborted && current().some(isBusy)) await nextChange(sessions, caller.gone);
      return current().map(rowOf);
    },
    "session.rename": acting(sessions, ({ id }, { title }) => {
      if (!titleOf(title)) throw refusal("emptyTitle");
      sessions.update(id, { title: titleOf(title), titleSource: "user" });
    }),
    "session.markRead": ({ id }, caller) => void sessions.update(caller.session(id).id, { unread: false }),
  });
}

export function logHandlers(uses: { logs: Logs; logWatchers: LogWatchers; database: Database }): Handlers {
  const { logs, logWatchers, database } = uses;
  const pageOf = (id: string, limit: number, from?: number): LogPage => {
    const total = logs.total(id);
    return { entries: logs.page(id, Math.max(1, from ?? total - limit + 1), limit), total };
  };
  return serve(logMethods, {
    "log.page": ({ id, from, limit }, caller) => {
      // What a client has read must still be there after a crash.
      logs.tryFlush();
      return pageOf(caller.session(id).id, limit, from);
    },
    "log.watch": ({ id, limit }, caller) => {
      const session = caller.session(id);
      logWatchers.add(caller, session.id);
      return pageOf(session.id, limit);
    },
    "log.unwatch": ({ id }, caller) => logWatchers.remove(caller, caller.session(id).id),
    "log.body": ({ id, seq, part }, caller) => logs.bodyPart(caller.session(id).id, seq, part),
    "log.search": ({ id, ...search }, caller) => {
      logs.tryFlush();
      return { seq: searchEntries(database, caller.session(id).id, search) };
    },
    "log.notices": ({ id, ...range }, caller) => {
      logs.tryFlush();
      return nearestNotices(database, caller.session(id).id, range);
    },
  });
}
