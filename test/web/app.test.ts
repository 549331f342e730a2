import { Database } from "bun:sqlite";
import { afterAll, expect } from "bun:test";
import { createECDH, randomBytes } from "node:crypto";
import { decrypt } from "http_ece";
import { reports } from "../pipeline/cast.ts";
import { until } from "../support/until.ts";
import { createWorld, PROJECT, type World } from "../support/world.ts";
import { browserTest, closeBrowser, DESKTOP, newPage, PHONE, pair, press, sees } from "./browser.ts";
import { startRelay } from "./relay.ts";

afterAll(closeBrowser);

/** Puts a relay in front of the web app, and names it as the public address. */
async function behindRelay(world: World, config = {}) {
  const relay = await startRelay((await world.json("web", "--port", "0")).port);
  world.configure({ ...config, webUrl: relay.url });
  await until(async () => (await world.json("web")).url === relay.url);
  return relay;
}

const open = (page, path: string) => page.evaluate((hash) => location.assign(hash), `#/s/${path}`);
const seqsOf = (page) =>
  page.locator("[data-seq]").evaluateAll((items) => items.map((item) => Number(item.dataset.seq)));

for (const [size, options, agent] of [
  ["phone", PHONE, "claude"],
  ["desktop", DESKTOP, "codex"],
]) {
  browserTest(
    `on a ${size}, a task goes from typing to landed, through a request, a comment and a lost connection`,
    async () => {
      await using world = await createWorld();
      using relay = await behindRelay(world, { mode: "confirm", verify: "cat cart.txt" });
      await using page = await pair(world, await newPage(options));

      await page.getByRole("link", { name: "New task" }).click();
      await page.getByLabel("Agent").selectOption(agent);
      await page
        .getByLabel("Describe a task")
        .fill("Cart [[sh echo tea > cart.txt]] [[hold work]] [[say It is **ready**.]]");
      await press(page, "Start");
      await page.locator(".request").getByText("echo tea > cart.txt").waitFor();
      await press(page, "Allow");
      await page.getByLabel(`Message ${agent}`).fill("Half a thought");

      relay.cut();
      await sees(page, "Offline. This is how things were");
      world.model.release("work");
      const [{ id }] = await world.json("ls");
      await world.status(id, ({ verify }) => verify === "passed");
      relay.mend();
      await page.evaluate(() => dispatchEvent(new Event("online")));
      await page.locator(".markdown strong").getByText("ready").waitFor();
      expect(await seqsOf(page)).toEqual((await world.log(id)).map(({ seq }) => seq));
      await page.reload();
      expect(await page.getByLabel(`Message ${agent}`).inputValue()).toBe("Half a thought");

      await press(page, "Review");
      await page.locator(".verdict summary").click();
      await page.locator(".verdict .output").getByText("tea").waitFor();
      await press(page, "Comment on added line 1");
      await page.getByLabel("What should the agent change?").fill("Milk too. [[sh echo milk >> cart.txt]]");
      await press(page, "Save");
      await press(page, "Send to the agent");
      await press(page, "Allow");
      await press(page, "Merge");
      await page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
      await page.getByRole("button", { name: "Undo the merge" }).waitFor();
      expect(world.read("cart.txt")).toBe("tea\nmilk\n");
      expect(page.faults).toEqual([]);
    },
  );
}

browserTest("a message with a photo whose answer was lost is sent again, and arrives once", async () => {
  await using world = await createWorld();
  using relay = await behindRelay(world);
  const { id } = await world.task("Hello");
  await using page = await pair(world, await newPage(PHONE));
  await open(page, id);
  await page.getByLabel("Message claude").fill("Like this");
  await page.locator("input[type=file]").setInputFiles(`${PROJECT}/src/apps/web/public/icon-192.png`);
  await page.getByAltText("Photo 1").waitFor();
  await page.reload();
  await page.getByAltText("Photo 1").waitFor();
  await page.locator(".user").waitFor();
  relay.loseAnswers();
  await press(page, "Send");
  const sent = async () => (await world.log(id)).filter((entry) => entry.kind === "user").slice(1);
  await until(async () => (await sent()).length > 0);
  relay.cut();
  await sees(page, "What you typed is kept");
  await press(page, "Dismiss");
  relay.mend();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await page.locator(".user").getByText("Like this").waitFor();
  await page.getByRole("button", { name: /^Send/ }).click();
  await page.getByAltText("Photo 1").waitFor({ state: "detached" });
  expect((await sent()).map(({ images }) => images.length)).toEqual([1]);
});

browserTest("a tap on a request that has since changed does nothing", async () => {
  await using world = await createWorld();
  const { id } = await world.task("[[sh touch first]] [[sh touch second]]", "--mode", "confirm");
  await using page = await newPage(PHONE);
  let isFrozen = false;
  const refusals = [];
  await page.routeWebSocket(/socket/, (socket) =>
    socket
      .connectToServer()
      .onMessage((message) => (isFrozen ? refusals.push(JSON.parse(message).error?.message) : socket.send(message))),
  );
  await pair(world, page);
  await open(page, id);
  await page.locator(".request").getByText("touch first").waitFor();
  isFrozen = true;
  await world.json("allow", id);
  await world.status(id, ({ pending }) => pending?.text === "touch second");
  await page.getByRole("button", { name: "Allow" }).click();
  await until(() => refusals.includes("requestChanged"));
  expect((await world.json("show", id)).pending.text).toBe("touch second");
});

browserTest("the answer to a secret question is masked, and stays out of the browser's storage", async () => {
  await using world = await createWorld();
  const { id } = await world.task("[[ask Token?|None|Later]]");
  await using page = await newPage(PHONE);
  // The scripted model has no word for a secret question, so the mark is added on the wire.
  await page.routeWebSocket(/socket/, (socket) =>
    socket
      .connectToServer()
      .onMessage((message) => socket.send(message.replaceAll('"multiSelect":', '"secret":true,"multiSelect":'))),
  );
  await pair(world, page);
  await open(page, id);
  const box = page.locator(".request textarea");
  await box.fill("hunter2");
  expect(await box.evaluate((element) => getComputedStyle(element).webkitTextSecurity)).toBe("disc");
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("hunter2");
  await press(page, "Answer");
  await world.status(id, ({ status }) => status === "completed");
});

browserTest("another program on the daemon's port gets neither its page shown nor a word from the device", async () => {
  await using world = await createWorld();
  await using page = await pair(world, await newPage(PHONE));
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await world.killDaemon();
  const heard = [];
  using _other = Bun.serve({
    hostname: "127.0.0.1",
    port: Number(new URL(page.url()).port),
    fetch: (request, server) =>
      server.upgrade(request) ? undefined : new Response("A dev server", { headers: { "content-type": "text/html" } }),
    websocket: {
      open: (socket) => void socket.send('{"type":"connected"}'),
      message: (_, text) => void heard.push(text),
    },
  });
  await page.reload();
  await sees(page, "is not your codiva");
  expect(heard).toEqual([]);
});

browserTest("what an agent wrote stays text, and loads nothing", async () => {
  await using world = await createWorld();
  const words = "<img src=/a.png> <b>bold</b> ![chart](/b.png) [run](javascript:void) [site](https://example.com) end";
  const { id } = await world.task(`[[say ${words}]]`);
  await using page = await pair(world, await newPage(PHONE));
  await open(page, id);
  await page.locator(".markdown").getByText("<img src=/a.png> <b>bold</b> chart").waitFor();
  expect(await page.locator(".log :is(img, b)").count()).toBe(0);
  expect(
    await page.locator(".log a[href]").evaluateAll((links) => links.map((one) => one.getAttribute("href"))),
  ).toEqual(["https://example.com"]);
});

browserTest("a push reaches the service once the user has left the terminal, and a tap opens its session", async () => {
  await using world = await createWorld();
  const [keys, auth] = [createECDH("prime256v1"), randomBytes(16).toString("base64url")];
  const p256dh = keys.generateKeys("base64url");
  const pushes = [];
  using service = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const plain = decrypt(Buffer.from(await request.arrayBuffer()), {
        version: "aes128gcm",
        privateKey: keys,
        authSecret: auth,
      });
      pushes.push({ text: plain.toString(), signed: request.headers.get("authorization") });
      return new Response(null, { status: 201 });
    },
  });
  await using page = await newPage({ ...PHONE, permissions: ["notifications"] });
  // Chromium subscribes through Google's service, for which this stands in.
  await page.addInitScript(
    (subscription) => Object.assign(PushManager.prototype, { subscribe: async () => ({ toJSON: () => subscription }) }),
    { endpoint: service.url.href, keys: { p256dh, auth } },
  );
  await pair(world, page);
  await page.getByRole("link", { name: "This device" }).click();
  await press(page, "Turn on");
  await sees(page, "Turn off");

  const terminal = await world.launch();
  await terminal.type("x");
  await terminal.sees(/\bx\b/);
  const { id } = await world.task("[[ask Which?|A|B]]", "--title", "Pick one");
  expect(pushes).toEqual([]);
  await terminal[Symbol.asyncDispose]();
  const { text, signed } = await until(() => pushes[0]);
  expect(JSON.parse(text)).toEqual({ id, title: "Needs you", body: "Pick one" });
  expect(signed).toStartWith("vapid t=");

  const worker = await until(() => page.context().serviceWorkers()[0]);
  await worker.evaluate(async (data) => {
    let shown: Promise<void>;
    self.dispatchEvent(Object.assign(new PushEvent("push", { data }), { waitUntil: (job) => (shown = job) }));
    await shown;
  }, text);
  await until(() =>
    worker.evaluate(async () => {
      const [notification] = await self.registration.getNotifications();
      const waitUntil = (job) => job.catch(() => {});
      return (
        notification &&
        self.dispatchEvent(Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil }))
      );
    }),
  );
  await page.getByRole("heading", { name: "Pick one" }).waitFor();
  await page.getByRole("radio", { name: "B" }).check();
  await press(page, "Answer");
  await world.status(id, "completed");
});

browserTest("all that the list needs is under 100 KB on the wire", async () => {
  await using world = await createWorld();
  await using page = await newPage({ ...PHONE, serviceWorkers: "block" });
  // Pairing and the list are one bundle, and a session's screen is fetched only after the list shows.
  await page.goto((await world.json("web", "--port", "0")).url);
  await sees(page, "Pair this device");
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, file) => sum + (file.encodedBodySize ?? 0), 0),
  );
  expect(bytes).toBeWithin(10_000, 100_000);
});

browserTest("a long log and a large diff load only what is in view", async () => {
  await using world = await createWorld();
  const many = "[[sh mkdir many && for n in $(seq 200); do echo $n > many/$n.txt; done]]";
  const { id } = await world.task(many, "--mode", "full");
  await world.json("daemon", "stop");
  using database = new Database(`${world.codivaHome}/codiva.db`);
  database.run(
    `WITH RECURSIVE numbers(n) AS (SELECT max(seq) + 1 FROM entries UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
     INSERT INTO entries SELECT ?, n, 0, 'assistant', NULL, 'Entry ' || n, '{}' FROM numbers`,
    [id],
  );
  await using page = await pair(world, await newPage(PHONE));
  await open(page, id);
  await page.locator(".markdown").getByText("Entry 100000").waitFor();
  expect((await seqsOf(page)).length).toBeLessThan(200);
  await until(() =>
    page.getByRole("log").evaluate((log) => {
      log.scrollTop = 0;
      return !log.querySelector('[data-seq="100000"]');
    }),
  );
  const seqs = await seqsOf(page);
  expect(seqs).toEqual(Array.from({ length: 300 }, (_, index) => seqs[0] + index));
  await press(page, "Go to the latest");
  await page.locator(".markdown").getByText("Entry 100000").waitFor();

  await open(page, `${id}/changes`);
  await page.locator(".row.added").first().waitFor();
  expect(await page.locator(".file").count()).toBe(20);
  await page.getByLabel("Find a file").fill("199");
  await page.locator(".row.added code").getByText("199").waitFor();
});

browserTest("by keyboard, a finding is read and dropped, the work lands when green, and that is undone", async () => {
  const findings = [{ file: "a.txt", startLine: 1, blocking: false, why: "Mind the spelling." }];
  const files = { ".codiva/review.md": reports(findings) };
  await using world = await createWorld({ config: { verify: "true" }, files });
  const { id } = await world.task("[[write a.txt one]]");
  await world.json("review", id, "--agent", "claude");
  await using page = await pair(world, await newPage(DESKTOP));
  const enter = (name: string) => page.getByRole("button", { name, exact: true }).last().press("Enter");
  await page.locator(".card").waitFor();
  await page.keyboard.press("j");
  await page.getByRole("link", { name: /^Changes/ }).press("Enter");
  await page.locator(".patch .comment").getByText("claude, not blocking").waitFor();
  await enter("Drop");
  await until(async () => (await world.json("comment", id)).length === 0);

  await enter("More actions");
  await enter("Land when green");
  await sees(page, "merged without asking");
  await enter("Land when green");
  await world.status(id, "merged");
  await enter("Undo the merge");
  await page.getByRole("dialog").waitFor();
  await enter("Undo");
  await until(() => !world.exists("a.txt"));
});

browserTest(
  "in Japanese, a request warns that it leaves the sandbox, and a session is stopped, resumed and discarded",
  async () => {
    await using world = await createWorld();
    const leave = JSON.stringify({ command: "touch left\n".repeat(80), dangerouslyDisableSandbox: true });
    const { id } = await world.task(`[[tool Bash ${leave}]] [[hold work]]`);
    await using page = await pair(world, await newPage({ ...PHONE, locale: "ja-JP" }));
    await page.locator(".card").click();
    await sees(page, "サンドボックスの外");
    await sees(page, "続きがあります");
    await press(page, "許可");
    await world.model.holding("work");
    await press(page, "停止");
    await world.status(id, "interrupted");
    await press(page, "再開");
    await world.status(id, "completed");
    await press(page, "その他の操作");
    await press(page, "破棄");
    await sees(page, "30 日間は復元できます");
    await press(page, "破棄");
    await world.status(id, "discarded");
  },
);

browserTest("a plan is stopped, resumed and merged as a whole", async () => {
  await using world = await createWorld({ config: { agent: "codex", mode: "full" } });
  const list = "# Shop\n- First [[write a.txt a]] [[hold work]] (task: a)\n- Second [[write b.txt b]] (task: b)\n";
  world.write(`${world.home}/plan.md`, list);
  await world.json("new", "--each", `${world.home}/plan.md`);
  await using page = await pair(world, await newPage(PHONE));
  await page.getByRole("link", { name: "First" }).click();
  await page.getByRole("link", { name: /^Plan/ }).click();
  await world.model.holding("work");
  await press(page, "Stop all");
  await press(page, "Resume all");
  await press(page, "Merge all");
  await page.getByRole("dialog").getByRole("button", { name: "Merge all" }).click();
  await until(() => world.exists("a.txt") && world.exists("b.txt"));
});

browserTest("a review shows an edit that was made after the latest checkpoint", async () => {
  await using world = await createWorld();
  const { id, worktree } = await world.task("[[write a.txt one]]");
  world.write(`${worktree}/a.txt`, "by hand\n");
  await using page = await pair(world, await newPage(PHONE));
  await open(page, `${id}/changes`);
  await page.locator(".row.added").getByText("by hand").waitFor();
});

browserTest("the demo prints a link that opens it", async () => {
  await using world = await createWorld();
  const demo = world.terminal([world.bin, "demo", "--web"]);
  await demo.sees("#pair=");
  await using page = await newPage(DESKTOP);
  await page.goto(await until(() => /http:\S+#pair=\S{22}/.exec(demo.screen())?.[0]));
  await press(page, "Pair");
  await sees(page, "Needs an answer");
  await demo.kill("SIGINT");
  expect(await demo.exited).toBe(0);
});

browserTest("a new task can be sent to a host, and says where it runs", async () => {
  await using world = await createWorld({ config: { hosts: { box: ["false"] } } });
  await world.json("web", "--port", "0");
  await using page = await pair(world, await newPage(PHONE));
  await page.getByRole("link", { name: "New task" }).click();
  await page.getByLabel("Runs on").selectOption("box");
  await page.getByLabel("Describe a task").fill("Cart");
  await press(page, "Start");
  await sees(page, "on box");
  expect(await world.json("ls")).toMatchObject([{ runsOn: "box" }]);
});
