import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PROJECT } from "./world.ts";

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** An npm registry on loopback that offers this project's installed runtime dependencies, and no development ones. */
export function serveInstalledPackages(): Bun.Server<undefined> {
  const locked = Object.entries<{ dev?: boolean }>(readJson(join(PROJECT, "package-lock.json")).packages);
  const packages = locked
    .filter(([path, { dev }]) => path && !dev && existsSync(join(PROJECT, path)))
    .map(([path]) => ({ folder: join(PROJECT, path), manifest: readJson(join(PROJECT, path, "package.json")) }));

  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch(request) {
      const { origin, pathname } = new URL(request.url);
      const wanted = packages[Number(/^\/-\/(\d+)\.tgz$/.exec(pathname)?.[1])];
      if (wanted) {
        const { folder } = wanted;
        // npm takes an archive that is not compressed, which saves most of the time.
        return new Response(
          Bun.spawn(["tar", "-cf", "-", "--exclude=node_modules", "-C", dirname(folder), basename(folder)]).stdout,
        );
      }
      const name = decodeURIComponent(pathname.slice(1));
      const versions = packages.flatMap(({ manifest }, index) =>
        manifest.name === name
          ? [[manifest.version, { ...manifest, dist: { tarball: `${origin}/-/${index}.tgz` } }]]
          : [],
      );
      if (versions.length === 0) return Response.json({ error: "Not found" }, { status: 404 });
      return Response.json({ name, versions: Object.fromEntries(versions) });
    },
  });
}
