import type { PushMessage, Shell } from "../../../model/web.ts";

declare const self: ServiceWorkerGlobalScope;
declare const SHELL: Shell;

/** Refuses any file that is not the one that this worker was built with. */
async function keepShell(): Promise<void> {
  const requests = Object.entries(SHELL.files).map(([path, integrity]) => new Request(path, { integrity }));
  await (await caches.open(SHELL.build)).addAll(requests);
  await self.skipWaiting();
}

async function dropOlderShells(): Promise<void> {
  for (const name of await caches.keys()) if (name !== SHELL.build) await caches.delete(name);
  await self.clients.claim();
}

/** The app never comes from the network unchecked, since another program may hold the port while the daemon is down. */
async function load({ url, mode }: Request): Promise<Response> {
  const path = mode === "navigate" ? "/" : new URL(url).pathname;
  const integrity = SHELL.files[path];
  if (!integrity) return Response.error();
  return (await caches.match(path, { cacheName: SHELL.build })) ?? fetch(path, { integrity });
}

async function show(id: string): Promise<unknown> {
  const hash = `#/s/${encodeURIComponent(id)}`;
  const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return self.clients.openWindow(`/${hash}`);
  page.postMessage(hash);
  return page.focus();
}

self.addEventListener("install", (event) => event.waitUntil(keepShell()));

self.addEventListener("activate", (event) => event.waitUntil(dropOlderShells()));

self.addEventListener("fetch", (event) => {
  if (event.request.method === "GET") event.respondWith(load(event.request));
});

self.addEventListener("push", (event) => {
  if (!event.data) return;
  const { id, title, body }: PushMessage = event.data.json();
  // A session's later news replaces its earlier news, and sounds again.
  const options = { body, tag: id, renotify: true, icon: "/icon-192.png" };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.tag));
});
