import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../src/client/connect.ts";
import { requires } from "../support/requires.ts";
import { createWorld } from "../support/world.ts";
import { line } from "../tui/screen.ts";
import { keepRunning } from "./running.ts";
import { startSshd } from "./sshd.ts";

const withSsh = requires("sshd", "ssh");

withSsh("a remote task survives a cut connection, and is answered, reviewed and merged", async () => {
  await using remote = await createWorld({ env: { WHERE: "there" }, config: { mode: "full" } });
  using sshd = await startSshd(remote);
  await using local = await createWorld({
    env: { WHERE: "here", SECRET: "local" },
    config: { hosts: { box: sshd.prefix } },
  });
  const folder = "it's $(touch ran); 日本";
  cpSync(remote.repo, join(remote.home, folder), { recursive: true });
  const host = ["--host", `box:~/${folder}`];

  const script =
    '[[sh echo "$WHERE $SECRET." > where.txt]] [[hold cut]] [[sh echo unseen]] [[ask Ship?|Yes|No]] [[say Shipped]]';
  const { id, repo } = await local.json(...host, "new", script);
  expect(repo).toBe(join(remote.home, folder));
  await remote.model.holding("cut");
  const follower = keepRunning(local, ...host, "log", id, "--follow", "--json");
  const events = keepRunning(local, ...host, "events", "--json");
  await Promise.all([follower.prints("where.txt"), events.prints("present")]);

  sshd.cut();
  await events.prints('"reachable":false');
  expect(await local.codiva(...host, "ls")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot reach box"),
  });
  remote.model.release("cut");
  expect((await remote.wait(id)).status).toBe("awaiting_input");
  sshd.mend();
  await events.prints('"status":"awaiting_input"');

  await local.json(...host, "answer", id, "Yes");
  expect(await local.json(...host, "wait", id)).toMatchObject([{ status: "completed" }]);
  expect((await local.codiva(...host, "diff", id)).stdout).toContain("+there .\n");
  expect(await local.json(...host, "merge", id)).toMatchObject([{ status: "merged" }]);
  expect(remote.read(repo, "where.txt")).toBe("there .\n");
  expect(await follower.ended).toBe(0);
  const whole = await remote.log(id);
  expect(follower.lines()).toEqual(whole.slice(0, follower.lines().length));
  expect(follower.printed.stdout).toContain('"text":"Shipped"');
  expect(local.model.requests).toEqual([]);
  expect(await local.daemonPid()).toBeNull();

  const quiet = await connect({ env: local.env, cwd: local.repo, host: "box", heartbeatMs: 500 });
  await quiet.greeted;
  sshd.freeze();
  await expect(quiet.call("daemon.status", {})).rejects.toThrow("hostSilent");

  events.child.kill();
  expect((await local.json("--host", "box", "daemon", "stop")).stopped).toBe(true);
  expect((await local.json("--host", "box", "daemon", "status")).pid).toBeNull();
});

withSsh("the local app answers, reviews and merges a remote task, across a cut connection", async () => {
  await using remote = await createWorld({ config: { mode: "full" } });
  using sshd = await startSshd(remote);
  await using local = await createWorld({ config: { hosts: { box: sshd.prefix } } });
  const app = await local.launch({ args: ["--host", `box:${remote.repo}`], ready: true });
  await app.submit("Cart [[sh echo far away > cart.txt]] [[hold cut]] [[ask Ship it?|Now|Later]] [[say Shipped.]]");
  await remote.model.holding("cut");
  await app.sees(line("Cart", "Running"));

  sshd.cut();
  await app.sees(line("Cart", "Unreachable"));
  remote.model.release("cut");
  const [{ id }] = await remote.json("ls");
  await remote.wait(id);
  sshd.mend();
  await app.sees(line("Cart", "Needs an answer"));
  app.press("tab", "2");
  await app.sees(line("Cart", "Completed", "+1 -0"));
  expect(remote.model.turns("Cart").at(-1)?.text).toMatch(/Ship it\?[^\n]{1,10}Later/);

  await app.command("/diff");
  await app.sees(/\+ ?far away/);
  app.press("escape");
  await app.sees(line("Cart", "Completed", "+1 -0"));
  await app.command("/merge", { confirm: /into main\?/ });
  await app.sees(line("Cart", "Merged"));
  expect(remote.read("cart.txt")).toBe("far away\n");
  expect(local.exists("cart.txt")).toBe(false);
});

test("a host that cannot serve says why", async () => {
  await using world = await createWorld();
  const shell = (script: string) => ["sh", "-c", script, "sh"];
  world.configure({
    hosts: {
      bare: shell('PATH=/nowhere; "$@"'),
      chatty: shell(`printf 'Welcome {\\nno newline'; shift; exec '${world.bin}' "$@"`),
      toolless: ["no-such-ssh"],
    },
  });
  const causes = {
    bare: "codiva was not found on bare",
    toolless: "no-such-ssh was not found",
    nowhere: "there are: bare, chatty, toolless",
    "chatty:/no/such/folder": "/no/such/folder does not exist",
  };
  for (const [host, cause] of Object.entries(causes)) {
    expect(await world.codiva("ls", "--host", host)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  }
  expect(await world.json("ls", "--host", "chatty")).toEqual([]);
});
