import type { Sessions } from "../features/sessions/index.ts";
import { labels } from "../i18n/labels.ts";
import { chooseLanguage } from "../i18n/language.ts";
import { type Alert, alertOf } from "../model/alerts.ts";
import { rowOf } from "../model/row.ts";
import type { Session } from "../model/session.ts";
import { notifyDesktop } from "../platform/desktop.ts";
import { background } from "../platform/faults.ts";
import type { Features } from "./compose.ts";

/** Calls `listener` for each change that deserves a notification. Returns a function that stops it. */
export const onAlert = (sessions: Sessions, listener: (session: Session, alert: Alert) => void): (() => void) =>
  sessions.events.on("changed", (session, previous) => {
    if (!previous || session.isGuest) return;
    if ((["status", "requests", "stage"] as const).every((key) => previous[key] === session[key])) return;
    const alert = alertOf(rowOf(previous), rowOf(session));
    if (alert) listener(session, alert);
  });

/** Notifies of the sessions that no terminal app is showing. An app notifies of its own. */
export function alertDesktop(
  uses: Pick<Features, "sessions" | "environments" | "lifetime" | "rowWatchers" | "settings">,
): void {
  onAlert(uses.sessions, (session, alert) => {
    const env = uses.environments.find(session);
    if (!env || uses.lifetime.stopping || uses.rowWatchers.showsInApp(session)) return;
    const { notifications, language } = uses.settings.current();
    if (!notifications) return;
    chooseLanguage(language, env);
    background(notifyDesktop(`codiva: ${labels().alert[alert]}`, session.title, env));
  });
}
