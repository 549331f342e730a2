import { language } from "../../i18n/language.ts";
import { pairing } from "./identity.ts";
import { link } from "./link.ts";
import { chosenLanguage } from "./preferences.ts";
import { stored } from "./state.ts";

export const wantsPush = stored<true>("push");

/** It needs HTTPS or the loopback, and on an iPhone an app that is on the home screen. */
export const canPush = (): boolean => "serviceWorker" in navigator && "PushManager" in window;

const managerOf = async (): Promise<PushManager> => (await navigator.serviceWorker.ready).pushManager;

async function subscribe(): Promise<void> {
  const manager = await managerOf();
  const options = { userVisibleOnly: true, applicationServerKey: pairing.value?.daemonKey };
  const made = await manager.subscribe(options).catch(async (error) => {
    // A subscription that was made for another daemon's key is in the way.
    if (!(await (await manager.getSubscription())?.unsubscribe())) throw error;
    return manager.subscribe(options);
  });
  const { endpoint = "", keys: { p256dh = "", auth = "" } = {} } = made.toJSON();
  await link.call("device.subscribe", { subscription: { endpoint, keys: { p256dh, auth }, language: language() } });
}

/** Returns false if the user has blocked notifications. */
export async function turnPushOn(): Promise<boolean> {
  if ((await Notification.requestPermission()) !== "granted") return false;
  await subscribe();
  wantsPush.set(true);
  return true;
}

export async function turnPushOff(): Promise<void> {
  await link.call("device.subscribe", { subscription: null });
  wantsPush.set(null);
  await (await (await managerOf()).getSubscription())?.unsubscribe();
}

/** A browser may replace its subscription at any time. */
export function followSubscription(): void {
  const renew = (): unknown =>
    wantsPush.value &&
    link.welcome.value &&
    (Notification.permission === "granted" ? subscribe() : turnPushOff()).catch(console.error);
  link.welcome.follow(renew);
  chosenLanguage.follow(renew);
}
