import { Cell } from "./state.ts";

export type Tab = "log" | "changes" | "plan";

export type Route =
  | { screen: "list" | "new" | "digest" | "settings" }
  | { screen: "session"; id: string; tab: Tab }
  | { screen: "pair"; code?: string };

export const codeIn = (link: string): string | undefined => /#pair=([\w-]+)/.exec(link)?.[1];

function routeOf(hash: string): Route {
  const code = codeIn(hash);
  if (code) return { screen: "pair", code };
  const [, screen, id, tab] = hash.split("/");
  if (screen === "pair") return { screen };
  if (screen === "s" && id) return { screen: "session", id, tab: tab === "changes" || tab === "plan" ? tab : "log" };
  return { screen: screen === "new" || screen === "digest" || screen === "settings" ? screen : "list" };
}

export const route = new Cell(routeOf(location.hash));

addEventListener("hashchange", () => route.set(routeOf(location.hash)));

export const sessionHref = (id: string, tab: Tab = "log"): string => (tab === "log" ? `#/s/${id}` : `#/s/${id}/${tab}`);
