import { WORKER_PATH } from "../../model/web.ts";
import { pairing } from "./identity.ts";

// The service worker keeps the app's files, and the page is loaded from that copy.

/** Which version of the app's files this page is. */
export const BUILD = document.querySelector<HTMLMetaElement>("meta[name=build]")?.content;

export function startServiceWorker(): void {
  if (!navigator.serviceWorker) return;
  // Once there is no key to guard, the address is given back to whatever else may use that port.
  const follow = (): unknown =>
    (pairing.value
      ? navigator.serviceWorker.register(WORKER_PATH)
      : navigator.serviceWorker.getRegistration().then((registration) => registration?.unregister())
    ).catch(console.error);
  pairing.follow(follow);
  follow();
  // A notification was tapped.
  navigator.serviceWorker.onmessage = ({ data }) => {
    location.hash = data;
  };
}

/** Loads the page again, once the worker has the daemon's newest files. */
export async function upgrade(): Promise<void> {
  const registration = await navigator.serviceWorker?.getRegistration();
  await registration?.update();
  const next = registration?.installing ?? registration?.waiting;
  while (next && next.state !== "activated" && next.state !== "redundant")
    await new Promise((changed) => next.addEventListener("statechange", changed, { once: true }));
  location.reload();
}
