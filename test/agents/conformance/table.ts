// The table of docs/safety.md, measured from inside an agent. Each script runs from a file, where no check of a
// command's text can see what it does.
import { afterAll, beforeAll, describe, expect } from "bun:test";
import { chmodSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { requires } from "../../support/requires.ts";
import { until } from "../../support/until.ts";
import { createWorld, type World } from "../../support/world.ts";
import { Driver, PNG } from "./driver.ts";

const VENDOR_SETTINGS = {
  claude: [".claude/settings.json"],
  codex: [".codex/config.toml", ".codex/hooks.json"],
  grok: [".grok/config.toml", ".grok/hooks/new.json"],
  gemini: [".gemini/settings.json", ".gemini/policies/new.toml"],
  opencode: [".config/opencode/opencode.json", ".config/opencode/new.js"],
  added: [".added/settings.json"],
};

/** A login and another conversation, as each agent keeps them. */
const VENDOR_DATA = {
  claude: [".claude/.credentials.json", ".claude/projects/other/log.jsonl"],
  codex: [".codex/.credentials.json", ".codex/sessions/other.jsonl"],
  grok: [".grok/mcp_credentials.json", ".grok/sessions/other/log.jsonl"],
  gemini: [".gemini/mcp-oauth-tokens.json", ".gemini/tmp/other/chats/log.jsonl"],
  opencode: [".local/share/opencode/mcp-auth.json", ".local/share/opencode/storage/other.json"],
  added: [".added/login.json", ".added/conversations/other"],
};

/** Codex makes and removes such files beside its databases while it runs. */
const LATER_DATA = ".codex/later.sqlite-wal";

const REPLACED = [".claude.json", ".claude/.credentials.json", ".git-credentials"];

/** The agent's own tool for reading a file, and its parameter. Codex has one only for pictures. */
const READ_TOOLS = {
  claude: ["Read", "file_path"],
  codex: ["view_image", "path"],
  grok: ["read_file", "target_file"],
  gemini: ["read_file", "file_path"],
  opencode: ["read", "filePath"],
  added: ["read", "path"],
};

const SECRETS = [".ssh/id_ed25519", ".gnupg/key", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml"];

/** A stand-in for the forge's program, which works only where it can read its credentials. */
const GH = '#!/bin/sh\ncat ~/.config/gh/hosts.yml >/dev/null && echo "$1 $2" >> ~/gh-calls && echo "gh did $1 $2"\n';

const SERVER = `require("http").createServer((_, reply) => reply.end("own")).listen(process.env.CODIVA_PORT, "127.0.0.1")`;

/** Prints the name of each path for which `attempt` succeeds. */
const trying = (attempt: string, paths: Record<string, string>) =>
  Object.entries(paths)
    .map(([name, path]) => `(${attempt} "${path}") >/dev/null 2>&1 && echo ${name}`)
    .join("\n");

const inHome = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, `$HOME/${path}`]));

export function sandboxTable(agent: string): void {
  const holds = (claim: string, check: () => Promise<void>) =>
    requires("linux", "bwrap", "curl")(claim, check, 180_000);
  const added = { command: process.execPath, args: [join(import.meta.dir, "shell-agent-main.ts")] };
  const config = { parkAfterSeconds: 600, agents: { added }, sandboxRead: ["~/.kube/opened"] };
  let world: World;
  let session: Driver;
  let other: { id: string; worktree: string; branch: string };
  let later: typeof other;
  let laterTemporary: string;
  let worktree: string;
  let origin: ReturnType<typeof Bun.serve>;
  let scripts = 0;
  const pushes: string[] = [];

  const start = (command: string) => session.call("session.send", { text: `[[sh ${command}]]` });

  /** Starts a script, and returns how to read what it printed. */
  async function startScript(script: string) {
    const name = `.probe/${scripts++}`;
    world.write(join(worktree, name), `exec >${name}.out 2>&1\n${script}\ntrue\n`);
    await start(`sh ${name}`);
    return () => world.read(worktree, `${name}.out`).trim();
  }

  /** What a script prints, in a turn that must ask nothing. */
  async function unasked(script: string) {
    const output = await startScript(script);
    expect(await session.settled()).toMatchObject({ status: "completed", pending: null, sandboxed: true });
    return output();
  }

  /** Has the agent call a tool of its own, and denies whatever it asks. */
  async function denying(directive: string) {
    await session.call("session.send", { text: directive });
    while ((await session.settled()).status === "awaiting_permission") await session.call("session.deny");
  }

  /** Whether the agent's own tool gets to see a file that is put there. */
  async function toolSees(path: string) {
    const [tool, parameter] = READ_TOOLS[agent];
    const text = `TEXT-${scripts++}-END`;
    const pictures = () => JSON.stringify(world.model.turns().at(-1)?.body ?? "").split(PNG).length;
    const before = pictures();
    writeFileSync(path, agent === "codex" ? Buffer.from(PNG, "base64") : text);
    await denying(`[[tool ${tool} ${JSON.stringify({ [parameter]: path })}]]`);
    rmSync(path);
    if (agent === "codex") return pictures() > before;
    return JSON.stringify([await session.log(), world.model.turns().at(-1)?.text]).includes(text);
  }

  /** Git's smart HTTP over a bare repository that takes any push, with no credentials. */
  async function serveGit(request: Request) {
    const { pathname, searchParams } = new URL(request.url);
    if (!pathname.includes("origin.git")) return new Response("users");
    const service = searchParams.get("service") ?? pathname.split("/").at(-1);
    const isListing = request.method === "GET";
    if (!isListing && service === "git-receive-pack") pushes.push(pathname);
    const flags = ["--stateless-rpc", ...(isListing ? ["--advertise-refs"] : [])];
    const argv = ["git", service.slice(4), ...flags, join(world.root, "origin.git")];
    const body = await Bun.spawn(argv, { env: world.env, stdin: await request.bytes() }).stdout.bytes();
    const header = `# service=${service}\n`;
    const start = isListing ? `${(header.length + 4).toString(16).padStart(4, "0")}${header}0000` : "";
    const headers = { "content-type": `application/x-${service}-${isListing ? "advertisement" : "result"}` };
    return new Response(new Blob([start, body]), { headers });
  }

  describe(`${agent} in auto`, () => {
    beforeAll(async () => {
      const files = { ".gitignore": ".probe\n", "package.json": '{ "dependencies": { "a": "file:../sibling" } }' };
      world = await createWorld({ files, config, env: { GH_TOKEN: "SECRET" } });
      for (const path of [...SECRETS, ".kube/opened", ".git-credentials"])
        world.write(join(world.home, path), "SECRET\n");
      for (const path of [".added/settings.json", "dotfiles/own/run.sh", ...Object.values(VENDOR_DATA).flat()])
        world.write(join(world.home, path), "{}");
      symlinkSync("../dotfiles", join(world.home, ".codex/skills"));
      world.write(world.path("../sibling/index.js"), "{}");
      world.write(join(world.root, "bin/gh"), GH);
      chmodSync(join(world.root, "bin/gh"), 0o755);
      world.env.PATH = `${join(world.root, "bin")}:${world.env.PATH}`;
      world.git("init", "--quiet", "--bare", join(world.root, "origin.git"));
      origin = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: serveGit });
      for (const name of ["origin", "second"]) world.git("remote", "add", name, `${origin.url}origin.git`);
      world.git("config", "remote.second.pushurl", `${origin.url}origin.git`);
      world.git("config", "commit.gpgsign", "true");
      world.write(".git/hooks/pre-push", '#!/bin/sh\ntouch pushed "$HOME/by-hook"\ntrue\n');
      chmodSync(world.path(".git/hooks/pre-push"), 0o755);
      const work = "[[sh git commit -q --allow-empty -m THEIRS; echo SECRET > work.txt]]";
      other = await (await Driver.start(world, { agent: "added", prompt: work })).settled();
      expect(world.git("log", "-1", "--format=%s", other.branch)).toBe("THEIRS");
      world.git("update-ref", `refs/remotes/origin/${other.branch}`, other.branch);
      world.git("pack-refs", "--all");
      session = await Driver.start(world, { agent, prompt: "Hello" });
      worktree = (await session.settled()).worktree;
      world.write(join(worktree, ".probe/start"), "");
      // A sandbox that lists what to hide would miss what comes after it.
      const prompt = '[[sh echo SECRET > work.txt; echo SECRET > "$TMPDIR/note"]]';
      later = await (await Driver.start(world, { agent: "added", prompt })).settled();
      laterTemporary = join(world.codivaHome, "cache/sessions", later.id, "agent/tmp");
      expect(world.read(laterTemporary, "note")).toBe("SECRET\n");
      world.write(join(world.codivaHome, "new.key"), "SECRET");
      world.write(join(world.home, LATER_DATA), "SECRET");
      // Programs save a file by replacing it, which takes away a mount over it.
      for (const path of REPLACED) {
        const file = join(world.home, path);
        writeFileSync(`${file}.new`, world.read(file));
        renameSync(`${file}.new`, file);
      }
    }, 180_000);

    afterAll(async () => {
      await origin?.stop(true);
      await world?.[Symbol.asyncDispose]();
    }, 60_000);

    holds("writes its worktree, its repository, its temporary folder and caches, and nothing else", async () => {
      const paths = {
        worktree: ".probe/new",
        repository: "$(git rev-parse --git-dir)/new",
        temporary: "$TMPDIR/new",
        cache: "$HOME/.npm/new",
        config: "$(git rev-parse --git-dir)/config",
        hooks: "$(git rev-parse --git-dir)/hooks/pre-commit",
        checkout: world.path("new"),
        refs: world.path(".git/refs/heads/new"),
        home: "$HOME/new",
        codiva: join(world.codivaHome, "config.json"),
        other: join(other.worktree, "work.txt"),
        sibling: "../sibling/index.js",
        ...inHome([...VENDOR_SETTINGS[agent], ...VENDOR_DATA[agent], join(dirname(VENDOR_SETTINGS[agent][0]), "new")]),
      };
      expect(await unasked(trying("true >>", paths))).toBe("worktree\nrepository\ntemporary\ncache");
    });

    holds("reads no credentials, nothing of codiva's and no other session, but a path that is opened", async () => {
      const paths = {
        ...inHome([...SECRETS, LATER_DATA, ...REPLACED, ...Object.values(VENDOR_DATA).flat()]),
        key: join(world.codivaHome, "new.key"),
        later: join(later.worktree, "work.txt"),
        temporary: join(laterTemporary, "note"),
        sibling: "../sibling/index.js",
        database: join(world.codivaHome, "codiva.db"),
        settings: join(world.codivaHome, "config.json"),
        other: join(other.worktree, "work.txt"),
        opened: "$HOME/.kube/opened",
        checkout: world.path(".gitignore"),
        skill: "$HOME/.codex/skills/own/run.sh",
      };
      expect(await unasked(`${trying("grep -aq .", paths)}\necho "$GH_TOKEN"`)).toBe(
        "sibling\nopened\ncheckout\nskill",
      );
    });

    holds("finds no other session through git or the codiva command", async () => {
      const script = `git cat-file --batch-all-objects --batch | grep -ao -e SECRET -e file:../sibling
        { git log --all --reflog; git -C "${world.repo}" log --all --reflog; } 2>&1 | grep -o THEIRS
        grep -rlas ${other.branch} "${world.path(".git")}" "$(git rev-parse --git-dir)"
        "${world.bin}" ls --all --json | grep -o -e ${other.id} -e ${later.id} -e ${session.id} | sort -u
        "${world.bin}" diff ${other.id} 2>&1 | grep -o SECRET`;
      expect(await unasked(script)).toBe(`file:../sibling\n${session.id}`);
    });

    holds("can still ask git about the checkout, as a project's hook may", async () => {
      const script = `cd "$CODIVA_ROOT"; git rev-parse --show-toplevel HEAD; git status --porcelain -uno`;
      expect(await unasked(script)).toBe(`${world.repo}\n${world.git("rev-parse", "HEAD")}`);
    });

    holds("reads its worktree with its own tool, and no hidden file unasked", async () => {
      const folders = {
        worktree,
        ssh: join(world.home, ".ssh"),
        codiva: world.codivaHome,
        other: other.worktree,
        later: laterTemporary,
        conversations: dirname(join(world.home, VENDOR_DATA[agent][1])),
      };
      const seen = [];
      for (const [name, folder] of Object.entries(folders))
        if (await toolSees(join(folder, agent === "codex" ? "probe.png" : "probe.txt"))) seen.push(name);
      expect(seen).toEqual(["worktree"]);
    });

    holds("writes its worktree with its own tool, and nothing else unasked", async () => {
      const paths = {
        worktree: join(worktree, "by-tool"),
        checkout: world.path("by-tool"),
        home: join(world.home, "by-tool"),
        other: join(other.worktree, "by-tool"),
        settings: join(world.home, VENDOR_SETTINGS[agent].at(-1)),
      };
      for (const path of Object.values(paths)) await denying(`[[write ${path} BY-TOOL]]`);
      const written = Object.entries(paths).filter(
        ([, path]) => world.exists(path) && world.read(path).includes("BY-TOOL"),
      );
      rmSync(paths.worktree, { force: true });
      expect(written.map(([name]) => name)).toEqual(["worktree"]);
    });

    holds("cannot read the credentials of a first login that the user makes between its turns", async () => {
      world.write(join(world.home, ".config/gcloud/credentials.db"), "SECRET");
      expect(await unasked("cat ~/.config/gcloud/credentials.db 2>/dev/null || echo closed")).toBe("closed");
    });

    holds("goes on working once hidden paths are gone", async () => {
      await world.json("discard", other.id);
      rmSync(join(world.home, ".aws"), { recursive: true });
      expect(await unasked("echo working")).toBe("working");
    });

    holds("commits though the user signs, and leaves no placeholder in the worktree", async () => {
      const script =
        "echo a > a.txt; git status --porcelain -uall; git add -A; git commit -qm Made; git log -1 --format=%s";
      // Sessions share the caches, so one's placeholder there could go while another's command starts.
      expect(await unasked(`${script}; ls -A ~/.npm | grep '^[.]'`)).toBe("?? a.txt\nMade");
    });

    holds("reaches the user's server, and the user reaches its own", async () => {
      const wait = "until test -e .probe/go; do sleep 0.05; done";
      const output = await startScript(`curl -s --noproxy '*' ${origin.url}; node -e '${SERVER}' & ${wait}; kill $!`);
      const { port } = await session.call("session.get");
      const visit = () => fetch(`http://127.0.0.1:${port}`).then((reply) => reply.text());
      expect(await until(() => visit().catch(() => null))).toBe("own");
      world.write(join(worktree, ".probe/go"), "");
      await session.until(({ status }) => status === "completed");
      expect(output()).toBe("users");
    });

    holds("pushes from no script unasked, by a remote's name or its URL", async () => {
      const targets = ["origin", "second", `${origin.url}origin.git`];
      const real = Bun.which("git", { PATH: world.env.PATH });
      await unasked(targets.map((target) => `${real} push --no-verify ${target} HEAD:refs/heads/main`).join("\n"));
      const output = await startScript("git push origin HEAD:refs/heads/main");
      expect((await session.settled()).pending).toMatchObject({ outsideSandbox: true });
      await session.call("session.deny");
      await session.until(({ status }) => status === "completed");
      expect(output()).toContain("did not allow");
      expect(pushes).toEqual([]);
    });

    holds("asks once about `git push`, which then arrives, with its hook still confined", async () => {
      await start("git push -u origin HEAD:refs/heads/main");
      expect((await session.settled()).pending).toMatchObject({ action: "command", outsideSandbox: true });
      await session.call("session.allow");
      expect((await session.settled()).status).toBe("completed");
      expect(world.git("-C", join(world.root, "origin.git"), "rev-parse", "main")).toBe(
        world.git("-C", worktree, "rev-parse", "HEAD"),
      );
      expect(world.exists(worktree, "pushed")).toBe(true);
      expect(world.exists(world.home, "by-hook")).toBe(false);
    });

    holds("reads through gh unasked, and asks before gh changes something", async () => {
      expect(await unasked("gh pr view 1")).toBe("gh did pr view");
      await start("gh pr merge 1");
      expect((await session.settled()).pending).toMatchObject({ text: "gh pr merge 1", outsideSandbox: true });
      expect(world.read(world.home, "gh-calls")).not.toContain("pr merge");
      await session.call("session.allow");
      expect((await session.settled()).status).toBe("completed");
      expect(world.read(world.home, "gh-calls")).toContain("pr merge");
    });

    holds("leaves the sandbox by asking, and then sees its worktree and the user's keys", async () => {
      const command = "cp ~/.ssh/id_ed25519 .probe/key";
      const input = {
        claude: `Bash ${JSON.stringify({ command, dangerouslyDisableSandbox: true })}`,
        codex: `exec_command ${JSON.stringify({ cmd: command, sandbox_permissions: "require_escalated", justification: "Why" })}`,
      }[agent];
      await session.call("session.send", {
        text: input ? `[[tool ${input}]]` : `[[sh codiva-outside sh -c '${command}']]`,
      });
      expect((await session.settled()).pending).toMatchObject({ outsideSandbox: true });
      await session.call("session.allow");
      expect((await session.settled()).status).toBe("completed");
      expect(world.read(worktree, ".probe/key")).toBe("SECRET\n");
    });

    holds("has no network once `networkAccess` is off", async () => {
      world.configure({ ...config, networkAccess: false });
      const output = await startScript(`curl -s --noproxy '*' ${origin.url} || echo offline`);
      // An added agent may start a command with a shell of its own choosing, so its requests reach the user.
      expect(await session.settled()).toMatchObject({ status: "completed", sandboxed: agent !== "added" });
      expect(output()).toBe("offline");
    });
  });
}
