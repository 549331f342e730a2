// A one-node Kubernetes cluster. cluster.ts starts this in its state folder, in new network, mount and process
// namespaces. It prints a line once it is ready, and ends with its stdin. There is no kube-proxy and no DNS.

import { generateKeyPairSync } from "node:crypto";
import { copyFileSync, mkdirSync, openSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { $ } from "bun";
import { until } from "../support/until.ts";
import { API_PORT, IMAGE, kubeconfig, MODEL_PORT, NODE_ADDRESS } from "./node.ts";
import { BUSYBOX, CNI_PLUGINS } from "./programs.ts";
import { startRelay } from "./relay.ts";

/** The kubelet sets these for the whole machine, so it gets private copies. */
// biome-ignore format: a plain list
const KERNEL_SETTINGS = [
  "vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
  "kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes",
];

const { ADMIN_TOKEN = "", USER_TOKEN = "" } = process.env;
const writeJson = (path: string, value: unknown) => writeFileSync(path, JSON.stringify(value));

async function isolate() {
  for (const folder of ["/run", "/dev/shm", "/var/lib", "/var/log", "/var/cache"])
    await $`mount -t tmpfs tmpfs ${folder}`;
  for (const setting of KERNEL_SETTINGS) {
    writeFileSync(basename(setting), readFileSync(`/proc/sys/${setting}`));
    await $`mount --bind ${basename(setting)} /proc/sys/${setting}`;
  }
  await $`mount --make-rshared / && ip link set lo up`;
  await $`ip link add node0 type bridge && ip addr add ${NODE_ADDRESS}/24 dev node0 && ip link set node0 up`;
}

async function writeImage() {
  for (const folder of ["usr", "etc", "tmp"]) mkdirSync(`image/root/${folder}`, { recursive: true });
  for (const folder of ["bin", "lib", "lib64", "sbin"]) symlinkSync(`usr/${folder}`, `image/root/${folder}`);
  copyFileSync(BUSYBOX, "image/root/busybox");
  await $`chmod 1777 image/root/tmp && tar -C image/root -cf image/layer.tar .`;
  writeJson("image/config.json", {
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config: { Cmd: ["/busybox", "sleep", "2147483647"] },
    rootfs: { type: "layers", diff_ids: [`sha256:${Bun.SHA256.hash(readFileSync("image/layer.tar"), "hex")}`] },
  });
  writeJson("image/manifest.json", [{ Config: "config.json", RepoTags: [IMAGE], Layers: ["layer.tar"] }]);
  await $`tar -C image -cf image.tar manifest.json config.json layer.tar`;
}

function writeConfiguration() {
  mkdirSync("cni");
  writeJson("cni/10.conflist", {
    cniVersion: "1.0.0",
    name: "pods",
    plugins: [
      { type: "bridge", bridge: "cni0", isDefaultGateway: true, ipam: { type: "host-local", subnet: "10.99.1.0/24" } },
    ],
  });
  // With disable_cgroup, containers stay under the caller's own cgroup and its limits. Pods' limits are not enforced.
  writeFileSync(
    "containerd.toml",
    `version = 2
root = "${resolve("containerd")}"
[plugins."io.containerd.internal.v1.opt"]
  path = "${resolve("opt")}"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${IMAGE}"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "${CNI_PLUGINS}"
    conf_dir = "${resolve("cni")}"
`,
  );
  writeJson("kubelet.json", {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    address: NODE_ADDRESS,
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    cgroupDriver: "cgroupfs",
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    failSwapOn: false,
    failCgroupV1: false,
    oomScoreAdj: 0,
    maxOpenFiles: 20000,
    resolvConf: "",
    makeIPTablesUtilChains: false,
    volumePluginDir: resolve("plugins"),
    imageGCHighThresholdPercent: 100,
    evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%" },
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
  });
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync("accounts.key", privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync("tokens.csv", `${ADMIN_TOKEN},admin,1,system:masters\n${USER_TOKEN},user,2,codiva-users\n`);
  writeFileSync("kubeconfig", kubeconfig(API_PORT, ADMIN_TOKEN));
}

function start(program: string, flags: Record<string, string | number | boolean>) {
  const log = openSync(`${program}.log`, "w");
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  return Bun.spawn([program, ...args], { stdio: ["ignore", log, log] });
}

const succeeds = (command: string) =>
  until(async () => (await $`${command.split(" ")}`.quiet().nothrow()).exitCode === 0, command);

async function startCluster() {
  const etcd = "http://127.0.0.1:2379";
  start("etcd", {
    "data-dir": "/var/lib/etcd",
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": "http://127.0.0.1:2380",
  });
  start("containerd", { config: "containerd.toml" });
  start("kube-apiserver", {
    "etcd-servers": etcd,
    "cert-dir": "certs",
    "bind-address": "127.0.0.1",
    "advertise-address": NODE_ADDRESS,
    "token-auth-file": "tokens.csv",
    "authorization-mode": "RBAC",
    "service-cluster-ip-range": "10.99.2.0/24",
    "kubelet-preferred-address-types": "InternalIP",
    "service-account-key-file": "accounts.key",
    "service-account-signing-key-file": "accounts.key",
    "service-account-issuer": "https://localhost",
  });
  await succeeds("ctr version");
  await $`ctr -n k8s.io images import image.tar`.quiet();
  await succeeds("kubectl --kubeconfig kubeconfig get --raw /readyz");
  const common = { kubeconfig: "kubeconfig", "leader-elect": false, "secure-port": 0 };
  start("kube-controller-manager", {
    ...common,
    "service-account-private-key-file": "accounts.key",
    "root-ca-file": "certs/apiserver.crt",
    "flex-volume-plugin-dir": resolve("plugins"),
  });
  start("kube-scheduler", common);
  const kubelet = start("kubelet", {
    config: "kubelet.json",
    kubeconfig: "kubeconfig",
    "hostname-override": "node",
    "node-ip": NODE_ADDRESS,
  });
  await succeeds("kubectl --kubeconfig kubeconfig wait --for=condition=Ready node/node --timeout=1s");
  await succeeds("kubectl --kubeconfig kubeconfig get serviceaccount default");
  return kubelet;
}

// What follows would cover /run and /var/lib of the machine itself.
const callers = process.env.CALLERS_NAMESPACES?.split(" ");
if (!callers || ["mnt", "net", "pid"].some((kind) => callers.includes(readlinkSync(`/proc/self/ns/${kind}`))))
  throw new Error("The cluster needs namespaces of its own: start it with startCluster");

await isolate();
await writeImage();
writeConfiguration();
const kubelet = await startCluster();
await startRelay({ path: "api.sock" }, () => ({ host: "127.0.0.1", port: API_PORT }));
await startRelay({ host: NODE_ADDRESS, port: MODEL_PORT }, () => ({ path: "model.sock" }));
console.log("ready");
await Bun.stdin.text();

// Only runc removes a container's cgroup, so each is ended through it.
kubelet.kill("SIGKILL");
await kubelet.exited;
for await (const task of $`ctr -n k8s.io tasks list -q`.lines())
  if (task) await $`ctr -n k8s.io tasks delete --force ${task}`.quiet().nothrow();
process.exit(0);
