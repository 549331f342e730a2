import { render } from "preact";
import { App } from "./app.tsx";
import { followAbsence } from "./digest.tsx";
import { link } from "./link.ts";
import { followPreferences } from "./preferences.ts";
import { followSubscription } from "./push.ts";
import { followRows } from "./rows.ts";
import { startServiceWorker } from "./shell.ts";

function openNeighbour(step: number): void {
  const cards = [...document.querySelectorAll<HTMLElement>(".list a.card")];
  cards[Math.max(0, cards.findIndex((card) => card.ariaCurrent) + step)]?.click();
}

const KEYS: Record<string, (() => void) | undefined> = {
  n: () => location.assign("#/new"),
  j: () => openNeighbour(1),
  k: () => openNeighbour(-1),
};

addEventListener("keydown", (event) => {
  const target = event.target as HTMLElement;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest("dialog")) return;
  if (target.matches("input, textarea, select")) return void (event.key === "Escape" && target.blur());
  if (KEYS[event.key]) event.preventDefault();
  KEYS[event.key]?.();
});

// Safari lays its keyboard over the page, which would hide the input under it.
visualViewport?.addEventListener("resize", () => {
  if (visualViewport?.scale !== 1) return;
  document.documentElement.style.setProperty("--height", `${visualViewport.height}px`);
  scrollTo(0, 0);
});

followPreferences();
followRows();
followAbsence();
followSubscription();
startServiceWorker();
link.start();
render(<App />, document.body);
