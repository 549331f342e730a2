import { expect, test } from "bun:test";
import { join } from "node:path";
import { createWorld } from "../support/world.ts";
import { installCopy } from "./installed.ts";

/** A world whose user has configured a loopback registry, on which codiva's latest version is `registry.latest`. */
async function withRegistry(place: string, manifest: object = { private: false, version: "2.0.0" }) {
  const world = await createWorld({ config: { updateCheck: true } });
  const registry = { latest: "2.1.0", hangs: false, requests: [] };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { origin, pathname } = new URL(request.url);
      registry.requests.push(pathname);
      if (registry.hangs) return new Promise(() => {});
      const release = { name: "codiva", version: registry.latest };
      if (pathname.endsWith(".tgz")) {
        const archive = new Bun.Archive({ "package/package.json": JSON.stringify(release) });
        return new Response(Bun.gzipSync(await archive.bytes()));
      }
      const versions = { [registry.latest]: { ...release, dist: { tarball: `${origin}/codiva.tgz` } } };
      return Response.json({ name: "codiva", "dist-tags": { latest: registry.latest }, versions });
    },
  });
  world.write(
    join(world.home, ".npmrc"),
    `registry=${server.url}\nprefix=${join(world.root, "global")}\naudit=false\n`,
  );
  // A repository must not be able to choose the registry.
  world.write(".npmrc", "registry=http://127.0.0.1:1/\n");
  const root = join(world.root, place, "node_modules/codiva");
  installCopy(world, root, manifest);
  const dispose = async () => {
    server.stop(true);
    world.bin = new URL("../../bin/codiva", import.meta.url).pathname;
    await world[Symbol.asyncDispose]();
  };
  return { world, registry, root, [Symbol.asyncDispose]: dispose };
}

test("a global install tells newer from up to date from could not check, asks, and installs", async () => {
  await using setting = await withRegistry("global/lib");
  const { world, registry, root } = setting;
  registry.hangs = true;
  expect(await world.codiva("update")).toMatchObject({ code: 1 });
  Object.assign(registry, { hangs: false, latest: "2.0.0" });
  expect((await world.codiva("update")).stdout).toContain("up to date");
  registry.latest = "2.1.0";
  expect(await world.codiva("update")).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect(JSON.parse(world.read(root, "package.json")).version).toBe("2.0.0");
  expect(await world.codiva("update", "--yes")).toMatchObject({
    stderr: "",
    stdout: expect.stringContaining("2.1.0 is installed"),
  });
  expect(JSON.parse(world.read(root, "package.json")).version).toBe("2.1.0");
});

test.each([
  ["home/.npm/_npx/1a2b", "npx codiva@2.1.0"],
  ["home/.volta/tools/image/packages/codiva/lib", "volta install codiva@2.1.0"],
  ["project", "npm install codiva@2.1.0"],
])("installed under %s, it only prints the command", async (place, command) => {
  await using setting = await withRegistry(place);
  expect((await setting.world.codiva("update", "--yes")).stdout).toContain(command);
  expect(setting.registry.requests).not.toContain("/codiva.tgz");
});

test("an unpublished build asks no registry, and says so", async () => {
  await using setting = await withRegistry("global/lib", { private: true });
  expect((await setting.world.codiva("update", "--yes")).stdout).toContain("not published");
  expect(setting.registry.requests).toEqual([]);
});

test("the app checks once at its start, unless updateCheck is off, and installs on /update", async () => {
  await using setting = await withRegistry("global/lib");
  const { world, registry } = setting;
  world.configure({ updateCheck: false });
  const quiet = await world.launch();
  await quiet.submit("[[say Hello.]]");
  await quiet.sees("Completed");
  expect(registry.requests).toEqual([]);

  world.configure({ updateCheck: true });
  const app = await world.launch();
  await app.sees("2.1.0 is out");
  expect(registry.requests).toEqual(["/codiva"]);
  await app.command("/update", { confirm: "Install codiva 2.1.0?" });
  await app.sees("2.1.0 is installed");
  await app.seesNo("is out");
  expect(JSON.parse(world.read(setting.root, "package.json")).version).toBe("2.1.0");
});
