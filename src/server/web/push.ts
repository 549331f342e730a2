import { generateRequestDetails } from "web-push";
import type { Caller, Core } from "../../features/sessions/index.ts";
import { labels } from "../../i18n/labels.ts";
import { chooseLanguage, language } from "../../i18n/language.ts";
import type { Alert } from "../../model/alerts.ts";
import { type Row, rowOf } from "../../model/row.ts";
import type { Language } from "../../model/settings.ts";
import type { PushMessage } from "../../model/web.ts";
import { background } from "../../platform/faults.ts";
import type { Device, Devices } from "./devices.ts";
import type { DaemonKey } from "./keys.ts";

/** After this long without a key in the terminal app, the user counts as away. */
const AWAY_MS = 90_000;
/** How long a push service keeps a message for a phone that is off. */
const KEPT_SECONDS = 24 * 60 * 60;
const RETRY_MS = [0, 5000, 60_000];
const TIMEOUT_MS = 20_000;
/** Push services want a contact, and Apple's refuses one at localhost. This name is reserved, and tells them nothing. */
const CONTACT = "mailto:codiva@example.com";

function messageOf({ id, title }: Row, alert: Alert, wanted: Language): PushMessage {
  const before = language();
  chooseLanguage(wanted, {});
  const message = { id, title: labels().alert[alert], body: title };
  chooseLanguage(before, {});
  return message;
}

/** What the user has answered or read while its push was held back needs none. */
const isStillNews = (row: Row, alert: Alert): boolean =>
  alert === "landed" ? row.status === "merged" : alert === "needs_you" ? row.group === "needs_you" : row.unread;

/** Tells devices of sessions through their browsers' push services, which cannot read the messages. */
export class Pushes {
  /** By session, the alerts that wait for the user to leave the terminal. */
  readonly #held = new Map<string, Alert>();
  /** The terminal apps that the user is at, each by the signal of its connection. */
  readonly #atKeys = new Map<AbortSignal, Timer>();

  constructor(private readonly uses: Core<"sessions"> & { devices: Devices; key: DaemonKey }) {}

  alert(id: string, alert: Alert): void {
    if (this.#atKeys.size > 0) this.#held.set(id, alert);
    else this.#sendToAll(this.uses.sessions.row(id), alert);
  }

  userIsAt(app: Caller): void {
    if (app.gone.aborted) return;
    clearTimeout(this.#atKeys.get(app.gone));
    this.#atKeys.set(
      app.gone,
      setTimeout(() => this.userLeft(app), AWAY_MS),
    );
  }

  userLeft(app: Caller): void {
    clearTimeout(this.#atKeys.get(app.gone));
    if (!this.#atKeys.delete(app.gone) || this.#atKeys.size > 0) return;
    for (const [id, alert] of this.#held) {
      const session = this.uses.sessions.find(id);
      const row = session && rowOf(session);
      if (row && isStillNews(row, alert)) this.#sendToAll(row, alert);
    }
    this.#held.clear();
  }

  #sendToAll(row: Row, alert: Alert): void {
    for (const device of this.uses.devices.all()) background(this.#send(device, row, alert));
  }

  async #send({ id, push }: Device, row: Row, alert: Alert): Promise<void> {
    if (!push) return;
    const { headers, body } = generateRequestDetails(push, JSON.stringify(messageOf(row, alert, push.language)), {
      vapidDetails: { subject: CONTACT, ...this.uses.key.vapid },
      TTL: KEPT_SECONDS,
      urgency: alert === "needs_you" ? "high" : "normal",
    });
    let outcome: unknown;
    for (const pause of RETRY_MS) {
      await Bun.sleep(pause);
      if (!this.uses.devices.all().some((device) => device.id === id && device.push)) return;
      const request = { method: "POST", headers, body: new Uint8Array(body), redirect: "error" } as const;
      const answer = await fetch(push.endpoint, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(String);
      outcome = typeof answer === "string" ? answer : answer.status;
      if (typeof answer === "string" || answer.status === 429 || answer.status >= 500) continue;
      // The browser has given the subscription up.
      if (answer.status === 404 || answer.status === 410) return this.uses.devices.update(id, { push: null });
      if (answer.ok) return;
      break;
    }
    throw new Error(`The push service of device ${id} took no message: ${outcome}`);
  }
}
