import { startSshd } from "../../test/cli/sshd.ts";
import { IMAGE } from "../../test/cluster/node.ts";
import { startPoolCluster } from "../../test/cluster/pool.ts";
import { isInstalled, mayRunCluster } from "../../test/cluster/programs.ts";
import { descendants } from "../../test/support/processes.ts";
import type { World } from "../../test/support/world.ts";
import { medians, msOf, type Scenarios } from "../figures.ts";
import { createBenchWorld, EMPTY_INPUT, settle, succeed, timed } from "../gestures.ts";
import { cpuMs, pssMb } from "../resources.ts";

const SESSIONS = 200;
const WINDOW_SECONDS = 20;

/** What the daemon and its helpers, such as ssh, use while all the sessions stream. The agents are left out. */
async function daemonCost(world: World, on: string): Promise<Record<"cpu" | "pss" | "entries", number>> {
  world.write(`${world.root}/tasks.md`, Array.from({ length: SESSIONS }, (_, n) => `- t${n} rate=10\n`).join(""));
  await succeed(world, [world.bin, "new", "--on", on, "--each", `${world.root}/tasks.md`]);
  const client = await world.connect();
  const rows = () => client.call("session.list", {});
  for (let tries = 0; (await rows()).filter(({ activity }) => activity).length < SESSIONS; tries++) {
    if (tries === 300) throw new Error("The sessions did not all start");
    await settle(1);
  }
  await settle(10);
  const ids = (await rows()).map(({ id }) => id);
  const logged = async (): Promise<number> =>
    (await Promise.all(ids.map((id) => client.call("log.page", { id, limit: 1 })))).reduce(
      (sum, { total }) => sum + total,
      0,
    );
  const daemon = (await world.daemonPid()) ?? 0;
  const helpers = descendants(daemon).filter(({ command }) => !command.includes("load-agent"));
  const own = [daemon, ...helpers.map(({ pid }) => pid)];

  const entriesBefore = await logged();
  const cpuBefore = cpuMs(own);
  const ms = await msOf(() => settle(WINDOW_SECONDS));
  const [cpu, pss] = [(100 * (cpuMs(own) - cpuBefore)) / ms, pssMb(own)];
  return { cpu, pss, entries: (1000 * ((await logged()) - entriesBefore)) / ms };
}

async function costHere(): ReturnType<typeof daemonCost> {
  await using world = await createBenchWorld();
  return await daemonCost(world, "here");
}

async function costOnHost(): ReturnType<typeof daemonCost> {
  await using far = await createBenchWorld();
  using sshd = await startSshd(far);
  await using world = await createBenchWorld({ hosts: { box: sshd.prefix } });
  return await daemonCost(world, "box");
}

export const scenarios: Scenarios = {
  async "elsewhere:pod"() {
    if (!isInstalled() || !mayRunCluster()) {
      console.error("elsewhere:pod is skipped: it needs root, and .ci/install-cluster");
      return [];
    }
    await using cluster = await startPoolCluster();
    await using world = await cluster.createWorld({ config: { agent: "claude", parkAfterSeconds: 0 } });
    const app = await world.launch();
    const firstRequest = (on: string) => async (round: number) => {
      const tag = `${on}${round}x`;
      await timed(
        app,
        `/on ${on} ${tag} [[say Done.]]`,
        (screen) => screen.includes("Done.]]") && !screen.includes(EMPTY_INPUT),
      );
      const ms = await msOf(async () => {
        app.type("\r");
        while (world.model.turns(tag).length === 0) await Bun.sleep(2);
      });
      await world.wait((await world.json("ls")).at(-1).id);
      await cluster.isEmpty();
      await settle(2);
      return ms;
    };
    const bareRun = async (): Promise<number> => {
      const ms = await msOf(async () => {
        await cluster.kubectl(["run", "bare", `--image=${IMAGE}`, "--restart=Never"]);
        await cluster.kubectl(["wait", "--for=condition=Ready", "pod/bare"]);
      });
      await cluster.kubectl(["delete", "pod", "bare", "--grace-period=1"]);
      await settle(2);
      return ms;
    };
    const [inPod = 0, here = 0, bare = 0] = await medians(7, [firstRequest("cluster"), firstRequest("here"), bareRun]);
    const against = { name: "both and 2 s", value: here + bare + 2000, atMost: 1 };
    return [
      { name: "Enter to Claude's first request, here", value: here, unit: "ms" },
      { name: "kubectl run to Ready", value: bare, unit: "ms" },
      { name: "Enter to Claude's first request, in a pod", value: inPod, unit: "ms", against },
    ];
  },

  async "elsewhere:200"() {
    const [here, there] = [await costHere(), await costOnHost()];
    const name = `${SESSIONS} here`;
    return [
      { name: "daemon's CPU", value: there.cpu, unit: "%", against: { name, value: here.cpu, atMost: 1 } },
      { name: "daemon's PSS", value: there.pss, unit: "MB", against: { name, value: here.pss, atMost: 1 } },
      // Less work done would also cost less.
      { name: "log entries stored", value: there.entries, unit: "/s", against: { name, value: here.entries } },
    ];
  },
};
