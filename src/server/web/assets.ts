import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Shell, WORKER_PATH } from "../../model/web.ts";
import { bundleWeb, WEB_FOLDER } from "../../platform/code-cache/web.ts";
import { BUILD, PACKAGE_ROOT } from "../../platform/installation.ts";

export interface Assets {
  /** Changes with any of the files. */
  build: string;
  respond(path: string, request: Request): Response | undefined;
}

async function readFiles(): Promise<[string, Blob][]> {
  if (!BUILD) return bundleWeb(PACKAGE_ROOT);
  const folder = join(BUILD.folder, WEB_FOLDER);
  return readdirSync(folder).map((name) => [name, Bun.file(join(folder, name))]);
}

/** The app's files, which hold no secret. They are kept in memory, so no request ever names a path on disk. */
export async function loadAssets(): Promise<Assets> {
  const read = (await readFiles()).sort(([a], [b]) => a.localeCompare(b));
  // What Bun.build gives has no `bytes`, though its type says so.
  const bytesOf = async (content: Blob): Promise<Uint8Array<ArrayBuffer>> =>
    new Uint8Array(await content.arrayBuffer());
  const contents = await Promise.all(
    read.map(async ([name, content]) => [`/${name}`, await bytesOf(content)] as const),
  );
  const build = contents.reduce((hash, [, bytes]) => Bun.hash.wyhash(bytes, hash), 0n).toString(36);
  const bodies = new Map<string, string | Uint8Array<ArrayBuffer>>(contents);
  const take = (path: string): string => {
    const text = Buffer.from(bodies.get(path) ?? "").toString();
    bodies.delete(path);
    return text;
  };
  const worker = take(WORKER_PATH);
  bodies.set("/", take("/index.html").replace("BUILD", build));
  const hashes = [...bodies].map(([path, body]) => [path, `sha256-${Bun.SHA256.hash(body, "base64")}`]);
  const shell: Shell = { build, files: Object.fromEntries(hashes) };
  bodies.set(WORKER_PATH, `const SHELL=${JSON.stringify(shell)};${worker}`);
  const files = new Map(
    [...bodies].map(([path, body]) => [
      path,
      { type: Bun.file(path === "/" ? "index.html" : path).type, packed: Bun.gzipSync(body) },
    ]),
  );
  return {
    build,
    respond(path, { headers: asked }) {
      const file = files.get(path);
      if (!file) return undefined;
      const headers = {
        "content-type": file.type,
        "cache-control": "no-cache",
        etag: `"${build}"`,
        vary: "accept-encoding",
      };
      if (asked.get("if-none-match") === headers.etag) return new Response(null, { status: 304, headers });
      if (!asked.get("accept-encoding")?.includes("gzip"))
        return new Response(Bun.gunzipSync(file.packed), { headers });
      return new Response(file.packed, { headers: { ...headers, "content-encoding": "gzip" } });
    },
  };
}
