import { shortEmojiAreWide } from "./platform/code-cache/emoji.ts";
import { markInUse, obtainBuild } from "./platform/code-cache/use.ts";
import { BUILD, installationStamp, PACKAGE_ROOT } from "./platform/installation.ts";
import { restoreSurroundings } from "./platform/launch.ts";

const args = process.argv.slice(2);
/** `daemon run`, `hold`, `backup` and `ready` are the daemon's own, and no part of the command line. */
const internalCommand = args[0] === "daemon" ? args[1] : undefined;

/** Loads a part that goes on loading code for as long as it runs, so that its build must not be deleted meanwhile. */
function loadKeepingBuild<Part>(load: () => Promise<Part>): Promise<Part> {
  if (BUILD) markInUse(BUILD.folder);
  return load();
}

async function runApp(options: { host?: string; session?: string }): Promise<number> {
  if (!BUILD) Bun.plugin(shortEmojiAreWide);
  const { runApp } = await loadKeepingBuild(() => import("./apps/tui/app.ts"));
  // The next start needs the build, also where no daemon of this machine gets as far as making it.
  if (!BUILD) obtainBuild().catch(() => {});
  return runApp(options);
}

/** An upgrade replaces the sources under a running daemon, so it runs from them only where no build can be stored. */
async function runDaemon(): Promise<never> {
  const folder = BUILD ? null : await obtainBuild();
  const { runDaemon }: typeof import("./server/main.ts") = await (folder
    ? import(`${folder}/daemon.js`)
    : loadKeepingBuild(() => import("./server/main.ts")));
  return runDaemon(args[2] === "--successor");
}

async function run(): Promise<number> {
  if (args.length === 0) return runApp({});
  if (internalCommand === "run") return runDaemon();
  if (internalCommand === "hold") return (await loadKeepingBuild(() => import("./client/hold.ts"))).runHold(args[2]);
  if (internalCommand === "backup") return (await import("./server/upkeep/backups.ts")).runBackup();
  if (internalCommand === "ready") return (await import("./platform/code-cache/make.ts")).runMake(args[2]);
  return (await import("./apps/cli/cli.ts")).runCli(args, {
    app: runApp,
    demo: async (language, web) => (await loadKeepingBuild(() => import("./apps/demo/demo.ts"))).runDemo(language, web),
    mcp: async (language, host) =>
      (await loadKeepingBuild(() => import("./apps/mcp/server.ts"))).runMcp(language, host),
  });
}

/** The launcher starts the latest build's copy of this file, which gives way to the source if that has changed. */
async function main(): Promise<void> {
  restoreSurroundings();
  if (BUILD && BUILD.stamp !== (await installationStamp())) await import(`${PACKAGE_ROOT}/src/main.ts`);
  else process.exitCode = await run();
}

// Bytecode cannot await at the top level.
void main();
