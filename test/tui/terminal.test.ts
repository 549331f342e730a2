import { expect, test } from "bun:test";
import { join } from "node:path";
import { createLoadWorld } from "../support/load-agent.ts";
import { requires } from "../support/requires.ts";
import type { Terminal } from "../support/terminal.ts";
import { until } from "../support/until.ts";
import { createWorld, PROJECT } from "../support/world.ts";
import { clipboard, line, pointedAt, program, seed } from "./screen.ts";

const modesOf = ({ emulator }: Terminal) => ({
  screen: emulator.buffer.active.type,
  mouse: emulator.modes.mouseTrackingMode,
  paste: emulator.modes.bracketedPasteMode,
  wraps: emulator.modes.wraparoundMode,
});
const SANE = { screen: "normal", mouse: "none", paste: false, wraps: true };
const isSane = (app: Terminal) => Bun.deepEquals(modesOf(app), SANE);

test("the terminal is put back after each signal, and the draft is kept", async () => {
  await using world = await createLoadWorld();
  for (const [signal, code] of [
    ["SIGTERM", 143],
    ["SIGINT", 130],
    ["SIGHUP", 129],
  ] as const) {
    const app = await world.launch({ ready: false });
    await app.sees(signal === "SIGTERM" ? "No sessions yet" : "❯ SIGTERM");
    app.type(signal);
    await app.sees(new RegExp(`❯ .*${signal}`));
    expect(isSane(app)).toBe(false);
    expect(await app.kill(signal)).toBe(code);
    await until(() => isSane(app));
  }
});

test("a crash restores the terminal, then names its cause and its report", async () => {
  await using world = await createLoadWorld();
  const fault = join(world.root, "fault.ts");
  world.write(fault, 'process.on("SIGUSR2", () => setTimeout(() => { throw new Error("a planted fault"); }));');
  const app = world.terminal([process.execPath, "--preload", fault, join(PROJECT, "src/main.ts")], { cols: 200 });
  await app.sees("No sessions yet");
  expect(await app.kill("SIGUSR2")).toBe(1);
  await app.sees(/a planted fault\n.*crash-.*json/);
  expect(modesOf(app)).toEqual(SANE);
  expect(JSON.parse(world.read(/\S+crash-\S+json/.exec(app.screen())?.[0] ?? "")).role).toBe("app");
});

requires("bash")(
  "suspending gives the shell a sane terminal, and a start repairs one that a kill left broken",
  async () => {
    await using world = await createLoadWorld();
    const shell = world.terminal(["bash", "--norc", "--noediting", "-i"], { env: { PS1: "shell> " } });
    await shell.submit(world.bin);
    await shell.sees("No sessions yet");
    shell.type("kept");
    shell.press("ctrl+z");
    await shell.sees("Stopped");
    expect(modesOf(shell)).toEqual(SANE);
    await shell.submit("fg");
    await shell.sees("❯ kept");
    shell.type(" on");
    await shell.sees("❯ kept on");
    shell.press("ctrl+u");
    await shell.command("/exit");
    await shell.sees(/shell> \s*$/);

    await shell.submit(
      `printf '\\033[?1049h\\033[?1003h\\033[?7l'; stty raw -echo; ${world.bin}; echo over$?; stty -a`,
    );
    await shell.sees("Describe a task");
    await shell.command("/exit");
    await shell.sees(/over0[\s\S]*\sicanon[\s\S]*\secho /);
    expect(modesOf(shell)).toEqual(SANE);
  },
);

test("--reset-terminal brings back line editing and echo", async () => {
  await using world = await createLoadWorld();
  const shell = world.terminal(["sh", "-c", `stty raw -echo; '${world.bin}' --reset-terminal; stty -a; echo over`]);
  await shell.sees("over");
  expect(shell.screen()).toMatch(/\sicanon[\s\S]*\secho /);
});

test("when the daemon goes away the app says so, keeps the draft and reconnects", async () => {
  await using world = await createLoadWorld();
  const app = await world.launch();
  await app.submit("runs on");
  await app.sees(line("runs on", "Running"));
  app.type("a draft");
  await world.killDaemon();
  await app.sees(line("runs on", "Interrupted"));
  await world.codiva("daemon", "stop");
  await app.sees(line("runs on", "Unreachable"));
  await app.sees(/^! .*daemon/m);
  app.type(" deltas=1\r");
  await app.sees(line("a draft", "Completed"));
});

test("notifications: once for a change, by the terminal's own means or else the desktop's", async () => {
  await using world = await createLoadWorld({ config: { notifications: true }, env: { LOAD_DELTAS: "1" } });
  const record = join(world.root, "notified");
  for (const name of ["notify-send", "osascript"]) program(world, name, `echo "$@" >> '${record}'`);
  const terminals = [
    [{ TERM_PROGRAM: "iTerm.app" }, "\x1b]9;codiva: "],
    [{ TERM: "xterm-kitty" }, ":d=0;"],
    [{ TERM_PROGRAM: "ghostty", TMUX: "/none,1,0" }, "\x1bPtmux;\x1b\x1b]777;notify;"],
    [{}, null],
  ] as const;
  const apps = await Promise.all(terminals.map(([env]) => world.launch({ env })));
  await Promise.all(apps.map((app) => app.sees("No sessions yet")));
  await world.task("first");
  await world.task("second");
  for (const [index, [, start]] of terminals.entries()) {
    const said = () => (start ? (apps[index]?.raw() ?? "") : world.exists(record) ? world.read(record) : "");
    await until(() => said().includes(`${start ?? ""}second`));
    expect(said().split(`${start ?? ""}first`)).toHaveLength(2);
  }
});

test("the mouse opens a pull request and copies a drag, and can be turned off while the app runs", async () => {
  await using world = await createLoadWorld();
  const url = "https://forge.invalid/o/r/pull/12";
  const pr = { number: 12, url, state: "merged", draft: false, title: "Cart", headCommit: null } as const;
  seed(world, [{ title: "Add a cart", prs: [pr, { ...pr, number: 13, url: `${url}3` }] }]);
  const record = join(world.root, "opened");
  const app = await world.launch({ env: { BROWSER: program(world, "browser", `echo "$1" >> '${record}'`) } });
  await app.sees(line("Add a cart", "Merged", "#12 +1 merged"));
  app.click("#12");
  await until(() => world.exists(record) && world.read(record) === `${url}\n`);
  app.press("tab", "p");
  await until(() => world.read(record) === `${url}\n${url}\n`);

  const from = app.find("Add a cart");
  app.mouse("down", from);
  app.mouse("drag", { ...from, x: from.x + 4 });
  app.mouse("up", { ...from, x: from.x + 4 });
  await until(() => clipboard(app) === "Add a");
  app.press("enter");
  await app.sees(/#12 merged.*\n.*#13 merged/);

  await world.codiva("config", "set", "mouse", "false");
  await until(() => modesOf(app).mouse === "none" && app.screen().includes("Send a follow-up"));
});

test("Japanese, NO_COLOR, the demo banner, and rebound keys in the hints and the help", async () => {
  await using world = await createLoadWorld({
    config: { keys: { "list.rename": "E", "list.open": ["l"], "list.mrege": "M" } },
  });
  seed(world, [{ title: "Add a cart", diff: { files: 1, added: 1, removed: 0 } }]);
  const app = await world.launch({ env: { NO_COLOR: "1", CODIVA_DEMO: "1", CODIVA_LANG: undefined } });
  await app.sees("the model is scripted");
  await app.sees("keys.list.mrege names no action");
  app.press("tab");
  await app.sees(pointedAt("Add a cart"));
  await app.sees("l open");
  app.press("?");
  await app.sees("Previous row");
  app.press("pagedown");
  await app.sees(/E +Rename the session/);
  app.press("escape", "e");
  await app.sees("that text went nowhere");
  app.press("up", "E");
  await app.sees(/New title.*\n┃ +❯ Add a cart +┃$/m);
  app.press("escape");

  await world.codiva("config", "set", "language", "ja");
  await app.sees(line("Add a cart", "完了"));
  await app.sees("タスクを入力");
  app.type("ｌ");
  await app.sees("追加の指示を送る");
  const styles = [...app.raw().matchAll(/\[([\d;]+)m/g)].flatMap(([, codes = ""]) => codes.split(";").map(Number));
  expect(styles).toContain(1);
  expect(styles.filter((code) => code >= 30)).toEqual([]);
});

requires("tmux")(
  "inside tmux: a task, a paste, the detail screen, a copy, a shell beside it, Ctrl+J, and leaving",
  async () => {
    await using world = await createLoadWorld();
    const tmux = ["tmux", "-u", "-f", "/dev/null", "-S", join(world.root, "tmux.sock")];
    const app = world.terminal([...tmux, "new-session", world.bin]);
    try {
      await app.sees("Describe a task");
      app.paste("日本語 burst=1\ndeltas=0");
      await app.sees(/❯ 日本語 burst=1.*\n. +deltas=0/);
      app.type("\r");
      await app.sees(line("日本語", "Completed"));
      app.type("\t\r");
      await app.sees("I read module 0");
      app.type("/path\r");
      const [{ worktree }] = await world.json("ls");
      await until(async () => (await world.run([...tmux, "show-buffer"])).stdout === worktree);
      app.type("/shell\r");
      await until(async () =>
        (await world.run([...tmux, "list-panes", "-F", "#{pane_current_path}"])).stdout.includes(worktree),
      );
      await app.sees("Send a follow-up");
      app.type("exit\r");
      await until(async () => (await world.run([...tmux, "display", "-p", "#{window_panes}"])).stdout.trim() === "1");
      app.type("one\ntwo");
      await app.sees(/❯ one.*\n. +two/);
      app.type("\x1b");
      await app.sees("Describe a task");
      app.type("\tq");
      expect(await app.exited).toBe(0);
    } finally {
      await world.run([...tmux, "kill-server"]);
    }
  },
);

test("a turn goes on when the terminal in which it was typed is closed", async () => {
  await using world = await createWorld();
  const app = await world.launch();
  await app.submit("Cart [[hold closed]] [[write cart.js one]]");
  await world.model.holding("closed");
  app.process.terminal.close();
  await app.process.exited;
  world.model.release("closed");
  const [{ id }] = await world.json("ls");
  expect(await world.wait(id)).toMatchObject({ status: "completed", diff: { files: 1 } });
});

test("the app speaks the language of the locale", async () => {
  await using world = await createLoadWorld();
  const app = await world.launch({ ready: false, env: { CODIVA_LANG: undefined, LANG: "ja_JP.UTF-8" } });
  await app.sees("タスクを入力");
});
