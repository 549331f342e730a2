import { realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { agentHome } from "../../src/apps/demo/agent-home.ts";
import { writeFiles } from "../../src/apps/demo/scratch.ts";
import { readPage } from "../manual/page.ts";
import { until } from "../support/until.ts";
import { CODIVA, createWorld, PROJECT, type WorldOptions } from "../support/world.ts";
import { startCluster } from "./cluster.ts";
import { IMAGE, MODEL_PORT, NAMESPACE, NODE_ADDRESS } from "./node.ts";
import { KUBECTL } from "./programs.ts";

export type PoolCluster = Awaited<ReturnType<typeof startPoolCluster>>;
export type PoolWorld = Awaited<ReturnType<PoolCluster["createWorld"]>>;

const HOME = "/home/node";
/** An agent with no model behind it, which writes NAME.txt for "job=NAME". */
const STAND_IN = {
  command: process.execPath,
  args: [join(PROJECT, "test/faults/stand-in-main.ts")],
  env: { JOURNAL: "/dev/null" },
};

/**
 * A cluster whose pods have what deploy/Containerfile gives. No image can be pulled here, so the node's programs, this
 * checkout and a finished build of it are mounted instead.
 */
export async function startPoolCluster() {
  const cluster = await startCluster();
  const [seed, code] = [join(cluster.folder, "seed"), join(cluster.folder, "code")];
  const variables = agentHome(seed, `http://${NODE_ADDRESS}:${MODEL_PORT}`);
  writeFiles(variables.HOME, { ".codiva/config.json": JSON.stringify({ agents: { "stand-in": STAND_IN } }) });
  // A pod knows nothing of its user.
  await Bun.$`rm ${variables.HOME}/.gitconfig`;
  await Bun.$`${CODIVA} daemon ready`.env({ PATH: variables.PATH, HOME: seed, CODIVA_CODE_CACHE: code }).quiet();
  await Bun.$`chown -hR 1000 ${code} ${seed}`;

  const programs = ["node", "git"].map((name) => dirname(realpathSync(Bun.which(name) ?? "")));
  const elsewhere = programs.flatMap((folder) => (folder.startsWith("/usr/") ? [] : dirname(folder)));
  // The checkout's own folder may be closed to other users.
  const checkout = ["bin", "src", "test", "node_modules", "package.json"].map((name) => join(PROJECT, name));
  const mounted = [...new Set(["/usr", ...elsewhere, ...checkout, code, variables.HOME])];
  const PATH = [dirname(CODIVA), join(PROJECT, "node_modules/.bin"), ...programs, "/usr/bin"].join(":");
  const { ANTHROPIC_API_KEY, SCRIPTED_API_KEY, ...rest } = variables;
  const env = {
    ...rest,
    HOME,
    PATH,
    TMPDIR: "/tmp",
    NO_PROXY: NODE_ADDRESS,
    CODIVA_CODE_CACHE: code,
    CODIVA_NICE: "0",
  };
  const secret = { metadata: { name: "codiva-keys" }, stringData: { ANTHROPIC_API_KEY, SCRIPTED_API_KEY } };
  await cluster.kubectl(["create", "--filename=-"], { apiVersion: "v1", kind: "Secret", ...secret });

  /** deploy/pod.yaml, made to run here. */
  function template() {
    const pod = parse(readPage("deploy/pod.yaml"));
    const [container] = pod.spec.containers;
    container.image = IMAGE;
    container.resources = undefined;
    container.env = Object.entries(env).map(([name, value]) => ({ name, value }));
    container.lifecycle.postStart.exec.command[2] += `; cp -R ${variables.HOME}/. ${HOME}`;
    for (const [index, path] of mounted.entries()) {
      container.volumeMounts.push({ name: `node-${index}`, mountPath: path, readOnly: true });
      pod.spec.volumes.push({ name: `node-${index}`, hostPath: { path } });
    }
    return pod;
  }

  /** A user with the rights of deploy/rbac.yaml and the pool `cluster`. Its pods talk to this world's model. */
  async function createPoolWorld({ pool, ...options }: WorldOptions & { pool?: object } = {}) {
    const world = await createWorld(options);
    const line = await cluster.openLine();
    const podTemplate = join(world.codivaHome, "pod.yaml");
    const setTemplate = (edit: (pod: ReturnType<typeof template>) => unknown = () => {}) => {
      const pod = template();
      edit(pod);
      world.write(podTemplate, JSON.stringify(pod));
    };
    setTemplate();
    world.write(join(world.home, ".kube/config"), line.kubeconfig);
    world.write(join(world.root, "bin/.keep"), "");
    symlinkSync(KUBECTL, join(world.root, "bin/kubectl"));
    world.env.PATH = `${join(world.root, "bin")}:${dirname(CODIVA)}:${world.env.PATH}`;
    world.configure({
      agent: "stand-in",
      agents: { "stand-in": STAND_IN },
      pools: { cluster: { context: "test", namespace: NAMESPACE, podTemplate, maxPods: 5, ...pool } },
      ...options.config,
    });
    cluster.serveModel(world.model.url);
    const dispose = world[Symbol.asyncDispose].bind(world);
    return Object.assign(world, {
      line,
      setTemplate,
      async [Symbol.asyncDispose]() {
        await dispose();
        line[Symbol.dispose]();
        await cluster.kubectl(["delete", "jobs,pods,resourcequotas", "--all", "--wait=false"]);
        await isEmpty();
      },
    });
  }

  /** Waits until no Job and no pod is left. */
  async function isEmpty(): Promise<true> {
    let left: { metadata: { name: string } }[] = [];
    return until(
      async () => {
        left = await cluster.list("jobs,pods");
        return left.length === 0;
      },
      () => `the end of ${left.map(({ metadata }) => metadata.name)}`,
    ) as Promise<true>;
  }

  return { ...cluster, template, isEmpty, createWorld: createPoolWorld };
}
