// Pools on a real cluster, which all of these tests share. The user has the rights in deploy/rbac.yaml and no others.
import { afterAll, expect, test } from "bun:test";
import { jobManifest } from "../../src/features/remote/pools/manifest.ts";
import { readPodTemplate } from "../../src/features/remote/pools/template.ts";
import { blocksOf, readPage } from "../manual/page.ts";
import { cast, VERIFY } from "../pipeline/cast.ts";
import { lacking } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { type PoolCluster, type PoolWorld, startPoolCluster } from "./pool.ts";
import { isInstalled, mayRunCluster } from "./programs.ts";

const SLOW_MS = 400_000;
let started: Promise<PoolCluster> | undefined;
afterAll(async () => (await started)?.[Symbol.asyncDispose](), 60_000);

function onCluster(name: string, body: (cluster: PoolCluster) => Promise<void>): void {
  // .ci/run runs this file again as root, so CI may skip it for another user.
  if (!mayRunCluster()) return void test.skip(`${name} (needs root on Linux)`, () => {});
  const run = async () => {
    started ??= startPoolCluster();
    await body(await started);
  };
  lacking(isInstalled() ? "" : "the cluster of .ci/install-cluster")(name, run, SLOW_MS);
}

const ON = ["--on", "cluster"];
const podOf = (cluster: PoolCluster) => until(async () => (await cluster.list("pods"))[0]);
const noted = (world: PoolWorld, id: string, words: string) => world.status(id, ({ note }) => note?.includes(words));
const spoken = async (world: PoolWorld, id: string) =>
  (await world.log(id)).flatMap(({ kind, text }) => (kind === "assistant" ? text : []));
const findingOn = async (world: PoolWorld, subject: string) =>
  JSON.parse((await world.codiva("doctor", "--json")).stdout).find((one) => one.subject === subject);

onCluster("doctor starts a pod, says which agents are ready in it, and leaves nothing", async (cluster) => {
  await using world = await cluster.createWorld();
  const { state, text } = await findingOn(world, "cluster");
  expect(text).toContain("Ready there: claude, codex");
  expect(state).toBe("ok");
  await cluster.isEmpty();
});

onCluster("doctor names what is wrong with each pool", async (cluster) => {
  await using world = await cluster.createWorld();
  const good = await world.json("config", "get", "pools.cluster");
  const withTemplate = (name: string, edit: (container: ReturnType<PoolCluster["template"]>) => unknown) => {
    const pod = cluster.template();
    edit(pod.spec.containers[0]);
    world.write(`${world.root}/${name}.json`, JSON.stringify(pod));
    return { ...good, podTemplate: `${world.root}/${name}.json` };
  };
  const cases = {
    context: [{ ...good, context: "other" }, '"other" does not exist'],
    rights: [{ ...good, namespace: "default" }, 'cannot create resource "jobs"'],
    incomplete: [{ context: "test" }, "codiva config set pools.incomplete.namespace"],
    typo: [withTemplate("typo", (one) => Object.assign(one, { enviroment: [] })), "enviroment"],
    image: [
      withTemplate("image", (one) => Object.assign(one, { env: [], lifecycle: null })),
      '"codiva": executable file not found',
    ],
  } as const;
  world.configure({ pools: Object.fromEntries(Object.entries(cases).map(([name, [pool]]) => [name, pool])) });
  const { code, stdout } = await world.codiva("doctor", "--json");
  for (const [subject, [, words]] of Object.entries(cases)) {
    const finding = JSON.parse(stdout).find((one) => one.subject === subject);
    expect(finding).toMatchObject({ state: "fault", text: expect.stringContaining(words) });
  }
  expect(code).toBe(1);
  await cluster.isEmpty();
});

for (const agent of ["claude", "codex"]) {
  onCluster(`${agent} takes a task from its prompt to landed, with a repair, all in a pod`, async (cluster) => {
    await using world = await cluster.createWorld({
      files: { ".gitignore": ".env\nset-up\n" },
      env: { LOCAL_SECRET: "mine" },
      improvise: cast({ failed: "[[sh echo mended > a.txt]] [[say Mended.]]" }),
      config: { setup: "touch set-up", verify: `test -e set-up && test $(id -u) = 1000 && ${VERIFY}` },
    });
    world.write(".env", "SECRET=mine\n");
    const facts = "id -u; cat .env /var/run/secrets/kubernetes.io/*/token; printenv LOCAL_SECRET; uname -n";
    const prompt = `[[sh (${facts}) > facts 2>/dev/null; echo broken > a.txt]] [[say Done.]]`;
    const session = await world.task(prompt, ...ON, "--agent", agent, "--until", "landed");
    expect(session).toMatchObject({ status: "merged", error: null, runsOn: "cluster", turns: 2 });
    expect(world.read("a.txt")).toBe("mended\n");
    expect(JSON.stringify(await world.log(session.id))).not.toContain("bubblewrap");
    expect(world.read("facts")).toMatch(new RegExp(`^1000\\ncodiva-${session.id}-[\\w-]+\\n$`));
    await cluster.isEmpty();
  });

  onCluster(`after its pod is deleted in mid-turn, ${agent} resumes in a new one, with its past`, async (cluster) => {
    await using world = await cluster.createWorld({
      improvise: cast({ resumed: "[[sh cp one.txt two.txt]] [[say Resumed.]]" }),
    });
    const { id } = await world.task(
      "Remember the walrus. [[sh echo 1 > one.txt]] [[say One.]]",
      ...ON,
      "--agent",
      agent,
    );
    // It is idle now.
    await cluster.isEmpty();
    await world.json("send", id, "[[hold second]]");
    await world.model.holding("second");
    await cluster.kubectl(["delete", "pod", (await podOf(cluster)).metadata.name, "--wait=false"]);
    expect(await world.wait(id)).toMatchObject({ error: "The pod in cluster was deleted.", next: "resume" });

    await world.json("resume", id);
    const { status, worktree } = await world.wait(id);
    expect(status).toBe("completed");
    expect(world.read(worktree, "two.txt")).toBe("1\n");
    // A recap would come in a prompt, and not as the agent's own earlier reply.
    const { body } = world.model.turns().at(-1);
    const replies = (body.messages ?? body.input).filter(({ role }) => role === "assistant");
    expect(JSON.stringify(replies)).toContain("One.");
    await cluster.isEmpty();
  });
}

onCluster("twenty tasks pass through a pool of five, and a Job of someone else's is left alone", async (cluster) => {
  const names = Array.from({ length: 20 }, (_, n) => `t${n}`);
  await using world = await cluster.createWorld({
    files: { "tasks.md": names.map((name) => `- job=${name}\n`).join("") },
    config: { verify: "test $(id -u) = 1000" },
  });
  await cluster.kubectl(["create", "job", "codiva-theirs", "--image=localhost/thin:1"]);
  await cluster.kubectl(["label", "job", "codiva-theirs", "app.kubernetes.io/managed-by=codiva"]);
  const started = await world.json("new", ...ON, "--until", "landed", "--each", "tasks.md");
  await noted(world, started.at(-1).id, "Waiting for room in cluster (maxPods is 5)");
  using pods = cluster.countPods("codiva/claim");
  const ended = await world.json("wait", ...started.map(({ id }) => id), "--timeout", "360");
  expect(ended.map(({ status, error }) => error ?? status)).toEqual(names.map(() => "merged"));
  expect(world.git("ls-files", "*.txt").split("\n")).toEqual(names.map((name) => `${name}.txt`).sort());
  expect(pods.most()).toBe(5);
  await until(async () => (await cluster.list("jobs")).length === 1);
  expect(await cluster.list("jobs")).toMatchObject([{ metadata: { name: "codiva-theirs" }, status: { active: 1 } }]);
});

onCluster("with the link cut and the daemon killed, a turn and its repair go on, and come home", async (cluster) => {
  await using world = await cluster.createWorld({
    improvise: cast({ failed: "[[sh echo mended > a.txt]] [[say Mended.]]" }),
    config: { agent: "codex", verify: VERIFY },
  });
  const { id } = await world.start("[[sh echo broken > a.txt]] [[hold cut]] [[say First.]]", ...ON, "--until", "green");
  await world.model.holding("cut");
  world.line.cut();
  await world.killDaemon();
  world.model.release("cut");
  await until(() => world.model.turns("This check failed").length >= 2);

  // The next daemon cannot reach the pod either, which must stay until its work is home.
  expect((await world.json("show", id)).status).toBe("running");
  expect(await cluster.list("pods")).toMatchObject([{ status: { phase: "Running" } }]);
  world.line.mend();
  const session = await world.wait(id);
  expect(session).toMatchObject({ status: "completed", verify: "passed", turns: 2 });
  expect(await spoken(world, id)).toEqual(["First.", "Mended."]);
  expect(world.read(session.worktree, "a.txt")).toBe("mended\n");
  await cluster.isEmpty();
  await world.json("rewind", id, "1");
  expect(world.read(session.worktree, "a.txt")).toBe("broken\n");
});

onCluster(
  "a pod that cannot start shows the cluster's reason, and stopping its task leaves no Job",
  async (cluster) => {
    await using world = await cluster.createWorld();
    const cases: [string, Parameters<PoolWorld["setTemplate"]>[0]][] = [
      ["Insufficient cpu", ({ spec }) => Object.assign(spec.containers[0], { resources: { requests: { cpu: 999 } } })],
      ["ImagePull", ({ spec }) => Object.assign(spec.containers[0], { image: "localhost/absent:1" })],
      [
        'secret "absent" not found',
        ({ spec }) => spec.volumes.splice(0, 1, { name: "home", secret: { secretName: "absent" } }),
      ],
      ["image will run as root", ({ spec }) => Object.assign(spec, { securityContext: {} })],
    ];
    for (const [reason, edit] of cases) {
      world.setTemplate(edit);
      const { id } = await world.start("job=a", ...ON);
      expect((await noted(world, id, reason)).status).toBe("queued");
      await world.json("stop", id);
    }
    await cluster.isEmpty();
  },
);

onCluster("a task over quota says so, also across a crash, and starts once there is room", async (cluster) => {
  await using world = await cluster.createWorld();
  await cluster.kubectl(["create", "quota", "none", "--hard=pods=0"]);
  await until(async () => (await cluster.list("resourcequotas"))[0].status.hard);
  const { id } = await world.start("job=a", ...ON);
  await noted(world, id, "exceeded quota: none");
  await world.killDaemon();
  await cluster.kubectl(["delete", "quota", "none"]);
  expect(await world.wait(id)).toMatchObject({ status: "completed", diff: { files: 1 } });
  await cluster.isEmpty();
});

onCluster("a task waits for a cluster that is out of reach", async (cluster) => {
  await using world = await cluster.createWorld();
  world.line.cut();
  const { id } = await world.start("job=a", ...ON);
  const { note } = await world.status(id, ({ noteCode }) => noteCode === "poolBusy");
  expect(note).not.toContain("validat");
  world.line.mend();
  expect((await world.wait(id)).status).toBe("completed");
});

onCluster("an evicted pod shows the cluster's reason", async (cluster) => {
  await using world = await cluster.createWorld();
  const { id } = await world.start("job=a ms=600000", ...ON);
  await world.status(id, "running");
  const { name } = (await podOf(cluster)).metadata;
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
  await cluster.kubectl(["create", `--raw=/api/v1/namespaces/codiva/pods/${name}/eviction`, "--filename=-"], eviction);
  expect((await world.wait(id)).error).toMatch(/EvictionByEvictionAPI|evicted.*DisruptionTarget/);
  await cluster.isEmpty();
});

// A kill for memory takes this path too, with another reason.
onCluster("a container that ends shows the cluster's reason", async (cluster) => {
  await using world = await cluster.createWorld();
  const { id } = await world.start("job=a ms=600000", ...ON);
  await world.status(id, "running");
  const { name } = (await podOf(cluster)).metadata;
  // The command may end with the container before it has answered.
  await cluster.kubectl(["exec", name, "--", "/busybox", "kill", "1"]).catch(() => {});
  expect((await world.wait(id)).error).toContain("The pod in cluster has ended. Error (exit 143)");
  await cluster.isEmpty();
});

onCluster("a pod lives while its owner is there, and ends without one, even with a sidecar", async (cluster) => {
  await using world = await cluster.createWorld({ pool: { abandonAfterSeconds: 10 } });
  world.setTemplate(({ spec }) => {
    spec.containers.push({ name: "database", image: "localhost/thin:1" });
    spec.terminationGracePeriodSeconds = 1;
  });
  const { id } = await world.start("job=a ms=600000", ...ON);
  await world.status(id, "running");
  // Its first deadline was 15 seconds, and has passed by then.
  await until(async () => (await cluster.list("jobs"))[0].spec.activeDeadlineSeconds > 31);
  expect((await world.json("show", id)).status).toBe("running");
  await world.killDaemon();
  await cluster.isEmpty();
  expect(await world.wait(id)).toMatchObject({ errorCode: "podAbandoned", next: "resume" });
});

onCluster("the example template meets the restricted profile of Kubernetes", async (cluster) => {
  const job = jobManifest(await readPodTemplate(`${import.meta.dir}/../../deploy/pod.yaml`), "k3f9-abcdef", 60);
  await cluster.kubectl(["create", "namespace", "strict"]);
  await cluster.kubectl(["label", "namespace", "strict", "pod-security.kubernetes.io/warn=restricted"]);
  const create = ["create", "--namespace=strict", "--dry-run=server", "--warnings-as-errors", "--filename=-"];
  expect(await cluster.kubectl(create, job)).toContain("created");
});

onCluster("the recipe for a cluster can be followed", async (cluster) => {
  await using world = await cluster.createWorld({
    files: { "tasks.md": "- job=cart\n- job=search\n", "package.json": '{ "scripts": { "test": "true" } }' },
    config: { pools: {} },
  });
  const recipe = readPage("docs/recipes.md")
    .split(/^## /m)
    .find((section) => section.startsWith("A cluster\n"));
  // The first block is the administrator's, with an image to build. The harness has stood in for it.
  const [, ...blocks] = blocksOf(recipe, "sh");
  const { code, stdout, stderr } = await world.run(["sh", "-ec", blocks.join("\n")]);
  expect(code, stdout + stderr).toBe(0);
  expect(world.git("ls-files", "*.txt")).toBe("cart.txt\nsearch.txt");
  await cluster.isEmpty();
});
