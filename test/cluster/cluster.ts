import { readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder } from "../../src/apps/demo/scratch.ts";
import { lineReader } from "../../src/platform/lines.ts";
import { until } from "../support/until.ts";
import { PROJECT } from "../support/world.ts";
import { kubeconfig, NAMESPACE } from "./node.ts";
import { CLUSTER_PATH, KUBECTL } from "./programs.ts";
import { startRelay } from "./relay.ts";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

// The shell stays as process 1, so that orphans are reaped.
// biome-ignore format: one command line
const IN_NAMESPACES = [
  "unshare", "--net", "--pid", "--mount", "--fork", "--mount-proc", "--kill-child", "sh", "-c", '"$@"; exit $?', "sh",
];

/** A real one-node cluster with deploy/rbac.yaml applied, which changes nothing outside its folder. It takes root. */
export async function startCluster() {
  const folder = makeScratchFolder(process.env.CODIVA_TEST_SCRATCH);
  const [ADMIN_TOKEN, USER_TOKEN] = [crypto.randomUUID(), crypto.randomUUID()];
  const env = { HOME: folder, PATH: `${CLUSTER_PATH}:/usr/sbin:/usr/bin:/sbin:/bin` };
  const CALLERS_NAMESPACES = ["mnt", "net", "pid"].map((kind) => readlinkSync(`/proc/self/ns/${kind}`)).join(" ");
  await using cleanups = new AsyncDisposableStack();
  cleanups.defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const node = Bun.spawn([...IN_NAMESPACES, process.execPath, "--no-env-file", join(import.meta.dir, "node-main.ts")], {
    cwd: folder,
    env: { ...env, ADMIN_TOKEN, USER_TOKEN, CALLERS_NAMESPACES },
    stdio: ["pipe", "pipe", "inherit"],
  });
  cleanups.defer(async () => {
    await node.stdin.end();
    await node.exited;
  });
  if ((await node.stdout.getReader().read()).done) throw new Error("The cluster did not start");

  const api = { path: join(folder, "api.sock") };
  const loopback = { host: "127.0.0.1", port: 0 };
  const adminConfig = join(folder, "admin.json");
  writeFileSync(adminConfig, kubeconfig(cleanups.use(await startRelay(loopback, () => api)).port, ADMIN_TOKEN));
  let modelPort = 0;
  cleanups.use(await startRelay({ path: join(folder, "model.sock") }, () => ({ ...loopback, port: modelPort })));

  const admin = [KUBECTL, "--kubeconfig", adminConfig, "--namespace", NAMESPACE];
  /** Runs kubectl as the administrator, in the pool's namespace. */
  async function kubectl(args: string[], input?: object): Promise<string> {
    const stdin = input && Buffer.from(JSON.stringify(input));
    const child = Bun.spawn([...admin, ...args], { env, stdin, stderr: "pipe" });
    const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")}: ${stderr}`);
    return stdout;
  }
  const list = async (kind: string) => JSON.parse(await kubectl(["get", kind, "--output=json"])).items;

  await kubectl(["apply", "--filename", join(PROJECT, "deploy/rbac.yaml")]);
  await until(async () => (await list("serviceaccounts")).length > 0);
  const kept = cleanups.move();
  return {
    folder,
    kubectl,
    list,
    /** Follows the pods with that label, and tells the most that there have been at once. */
    countPods(label: string) {
      const output = '--output=jsonpath={.type} {.object.metadata.name}{"\\n"}';
      const watch = ["get", "pods", `--selector=${label}`, "--watch", "--output-watch-events", output];
      const child = Bun.spawn([...admin, ...watch], { env });
      const pods = new Set<string>();
      let most = 0;
      const feed = lineReader((line) => {
        const [change, name = ""] = line.split(" ");
        if (change === "DELETED") pods.delete(name);
        else most = Math.max(most, pods.add(name).size);
      });
      void child.stdout.pipeTo(new WritableStream({ write: feed }));
      return { most: () => most, [Symbol.dispose]: () => child.kill() };
    },
    /** Pods' requests to the model go to this one from now on. */
    serveModel(url: string) {
      modelPort = Number(new URL(url).port);
    },
    /** A line to the cluster that can be cut, for a user who has the rights in deploy/rbac.yaml and no others. */
    async openLine() {
      let isCut = false;
      const relay = await startRelay(loopback, () => (isCut ? null : api));
      return {
        kubeconfig: kubeconfig(relay.port, USER_TOKEN),
        cut() {
          isCut = true;
          relay.drop();
        },
        mend() {
          isCut = false;
        },
        [Symbol.dispose]: relay[Symbol.dispose],
      };
    },
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
