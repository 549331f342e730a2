import { Database } from "bun:sqlite";
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { DEVICE_MESSAGE_BYTES, NOT_PAIRED } from "../../src/model/web.ts";
import { Devices } from "../../src/server/web/devices.ts";
import { DaemonKey } from "../../src/server/web/keys.ts";
import { assertDeviceMay, DEVICE_RIGHTS } from "../../src/server/web/rights.ts";
import { METHODS } from "../support/methods.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { CODIVA, createWorld, type World } from "../support/world.ts";
import { codeOf, newKeys, openSocket, pairDevice, postPairing } from "./device.ts";

const codeOfRefusal = (call: Promise<unknown>) =>
  call.then(
    () => "allowed",
    ({ code }) => code,
  );

describe("while it is on", () => {
  let world: World;
  let url: string;
  const newCode = async () => codeOf((await world.json("web", "pair")).url);
  beforeAll(async () => {
    world = await createWorld({ config: { mode: "full" } });
    ({ url } = await world.json("web", "--port", "0"));
  });
  afterAll(() => world[Symbol.asyncDispose]());

  requires("linux", "ss")("it listens on the loopback only", async () => {
    const { stdout } = await world.run(["ss", "-Hltn", `sport = :${new URL(url).port}`]);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => line.split(/\s+/)[3]),
    ).toEqual([new URL(url).host]);
  });

  test("a link works once", async () => {
    const code = await newCode();
    expect((await postPairing(url, code)).status).toBe(200);
    expect((await postPairing(url, code)).status).toBe(401);
  });

  test("after ten wrong codes no link works, until the user asks for another", async () => {
    const code = await newCode();
    for (let attempt = 0; attempt < 10; attempt++) await postPairing(url, "wrong");
    expect((await postPairing(url, code)).status).toBe(429);
    expect((await postPairing(url, await newCode())).status).toBe(200);
  });

  test("another host name is refused", async () => {
    expect((await fetch(url, { headers: { host: "other.example" } })).status).toBe(421);
  });

  test("a page on another port of this host can neither pair nor connect", async () => {
    const origin = "http://127.0.0.1:3000";
    expect((await postPairing(url, await newCode(), { origin })).status).toBe(403);
    using device = await pairDevice(world);
    const headers = { origin, "sec-websocket-protocol": `codiva, ${device.keys.deviceKey}` };
    expect((await fetch(`${url}/socket`, { headers })).status).toBe(403);
  });

  test("pairing sets no cookie, which a dev server would be sent", async () => {
    expect((await postPairing(url, await newCode())).headers.get("set-cookie")).toBeNull();
  });

  test("the page may load nothing from elsewhere, and run no inline script", async () => {
    const policy = (await fetch(url)).headers.get("content-security-policy");
    expect(policy).toStartWith("default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;");
    expect(policy).toContain("frame-ancestors 'none'");
  });

  test("too large a request or message is refused", async () => {
    expect((await postPairing(url, "x".repeat(5000))).status).toBe(413);
    using device = await pairDevice(world);
    await device.call("device.hello");
    device.socket.send("x".repeat(DEVICE_MESSAGE_BYTES + 1));
    expect([1006, 1009]).toContain(await device.closed);
  });

  test("the database holds the hash of a device's public key, and no key of the daemon's", async () => {
    using device = await pairDevice(world);
    const stored = ["", "-wal"].map((end) => readFileSync(`${world.codivaHome}/codiva.db${end}`, "latin1")).join();
    expect(stored).toContain(Bun.SHA256.hash(device.keys.deviceKey, "hex"));
    expect(stored).not.toContain(device.keys.deviceKey);
    expect(stored).not.toContain(new DaemonKey(`${world.codivaHome}/web.key`).vapid.privateKey);
  });

  test("nothing that a device has sent lets another in", async () => {
    const { keys, socket } = await pairDevice(world);
    socket.close();
    let signature: string;
    using first = openSocket(url, { ...keys, prove: (nonce) => (signature = keys.prove(nonce)) });
    await first.call("device.hello");
    expect(await openSocket(url, { ...keys, prove: () => signature }).closed).toBe(NOT_PAIRED);
    expect(await openSocket(url, { ...keys, prove: newKeys().prove }).closed).toBe(NOT_PAIRED);
  });

  test("a port that sessions are given is refused", async () => {
    expect((await world.codiva("web", "--port", "20005")).stderr).toContain("gives to sessions");
  });

  test("revoking ends a device's connection at once, and for good", async () => {
    using device = await pairDevice(world);
    await world.json("web", "revoke", (await device.call("device.hello")).device.id);
    expect(await device.closed).toBe(NOT_PAIRED);
    expect(await openSocket(url, device.keys).closed).toBe(NOT_PAIRED);
  });

  test("a device cannot change settings, grant trust, choose full, store a rule, lend an environment or pair", async () => {
    using device = await pairDevice(world);
    const cwd = world.repo;
    const attempts = [
      ["settings.set", { key: "mode", text: "full" }],
      ["settings.get", {}],
      ["permission.trust", { cwd }],
      ["session.create", { cwd, prompt: "x", mode: "full" }],
      ["session.mode", { id: "x", mode: "full" }],
      ["session.allow", { id: "x", always: true }],
      ["daemon.attach", { cwd, env: {} }],
      ["daemon.stop", {}],
      ["web.pair", {}],
    ];
    for (const [method, params] of attempts)
      expect(`${method} ${await codeOfRefusal(device.call(method, params))}`).toBe(`${method} webNotFromDevice`);
  });

  test("a task from a device stays in the sandbox where the default is full", async () => {
    using device = await pairDevice(world);
    expect((await device.call("session.create", { cwd: world.repo, prompt: "Hello" })).mode).toBe("auto");
  });

  test("a task where no terminal has lent an environment is refused, with the reason", async () => {
    using device = await pairDevice(world);
    const refused = device.call("session.create", { cwd: world.home, prompt: "Hello" });
    expect(await codeOfRefusal(refused)).toBe("webNoEnvironment");
  });

  test("an agent in full mode cannot pair", async () => {
    const { worktree } = await world.task(`[[sh ${CODIVA} web pair > said 2>&1]]`, "--mode", "full");
    expect(world.read(worktree, "said")).toContain("No process of a session may do that");
  });

  requires("bwrap", "socat")("a sandboxed agent reaches the port, and gets nothing", async () => {
    const ask = `fetch("${url}/socket", { headers: { origin: "${url}" } }).then((answer) => console.log("status", answer.status))`;
    const script = `[[sh ${CODIVA} web pair > said 2>&1; ${process.execPath} -e '${ask}' >> said]]`;
    const { worktree, sandboxed } = await world.task(script, "--agent", "codex", "--mode", "auto");
    expect(sandboxed).toBe(true);
    expect(world.read(worktree, "said")).toMatch(/^codiva: .*\n(.*\n)*status 401\n$/);
    expect(world.read(worktree, "said")).not.toContain("#pair=");
  });

  requires("bwrap", "socat")("a sandboxed agent cannot read the key that signs pushes", async () => {
    const file = `${world.codivaHome}/web.key`;
    const script = `[[sh cat ${file} > said 2>&1]] [[tool Read ${JSON.stringify({ file_path: file })}]]`;
    const { id, worktree } = await world.task(script, "--agent", "claude", "--mode", "auto");
    expect(world.read(file)).toContain("PRIVATE KEY");
    expect(world.read(worktree, "said")).toStartWith("cat: ");
    expect(JSON.stringify(await world.log(id))).not.toContain("PRIVATE KEY");
  });

  test("many unknown keys are turned away, and a paired device still gets in", async () => {
    const headers = { origin: url, "sec-websocket-protocol": "codiva, unknown" };
    await until(async () => (await fetch(`${url}/socket`, { headers })).status === 429);
    using device = await pairDevice(world);
    expect((await device.call("device.hello")).device.name).toBe("Phone");
  });
});

test("it is off until asked for, outlasts a restart, and unpairs all when it is turned off", async () => {
  await using world = await createWorld();
  expect((await world.codiva("web", "pair")).stderr).toContain("The web app is off");
  const { url } = await world.json("web", "--port", "0");
  const { keys } = await pairDevice(world);
  await world.json("daemon", "stop");
  await world.json("web", "devices");
  await until(() => fetch(url).catch(() => null));
  using device = openSocket(url, keys);
  expect((await device.call("device.hello")).device.connected).toBe(true);
  expect(await world.json("web", "off")).toEqual({ wasOn: true, unpaired: 1 });
  await until(() =>
    fetch(url).then(
      () => false,
      () => true,
    ),
  );
});

test("a daemon that finds its port taken unpairs every device", async () => {
  await using world = await createWorld();
  const { port } = await world.json("web", "--port", "0");
  await pairDevice(world);
  await world.killDaemon();
  using _other = Bun.serve({ hostname: "127.0.0.1", port, fetch: () => new Response("A dev server") });
  await until(async () => (await world.json("web", "devices")).length === 0);
});

test("a task that is sent again after a restart starts once", async () => {
  await using world = await createWorld();
  const { url } = await world.json("web", "--port", "0");
  const task = { cwd: world.repo, prompt: "Hello", once: "first" };
  const { call, keys } = await pairDevice(world);
  const { id } = await call("session.create", task);
  await world.killDaemon();
  await world.json("web");
  using device = openSocket(url, keys);
  expect((await device.call("session.create", task)).id).toBe(id);
  expect(await world.json("ls")).toHaveLength(1);
});

test("every method and parameter that the list of rights does not name is closed to a device", () => {
  const isOpen = (method, params) => {
    try {
      assertDeviceMay(method, params);
      return true;
    } catch {
      return false;
    }
  };
  const open = [...Object.keys(METHODS), "added.later", "constructor"].filter((name) => isOpen(name, {}));
  expect(open.sort()).toEqual(Object.keys(DEVICE_RIGHTS).sort());
  expect(open.filter((name) => isOpen(name, { addedLater: true }))).toEqual([]);
});

test("a link expires", () => {
  const database = new Database(":memory:");
  database.run("CREATE TABLE records (kind, owner, key, value)");
  const devices = new Devices(database);
  const { code, expiresAt } = devices.invite();
  expect(() => devices.pair(code, "Phone", "key", expiresAt)).toThrow("webLinkSpent");
});

test("a review's first files are the same as in the whole list", async () => {
  const text = "one\ntwo\nthree\nfour\nfive\n";
  await using world = await createWorld({ files: { "a*.txt": "star\n", "gone.txt": "gone\n", "z.txt": text } });
  const change = "rm gone.txt; mv z.txt b.txt; echo six | tee -a b.txt a*.txt; printf '\\0' > c.bin; echo x > y.txt";
  const { id } = await world.task(`[[sh ${change}]]`, "--mode", "full");
  await world.json("web", "--port", "0");
  using device = await pairDevice(world);
  const { files } = await device.call("review.changes", { id });
  expect(files.map(({ change }) => change)).toEqual(["modified", "renamed", "added", "deleted", "added"]);
  expect((await device.call("review.changes", { id, limit: 4, saved: true })).files).toEqual(files.slice(0, 4));
});
