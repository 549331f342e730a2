const args = process.argv.slice(2);
/** `daemon run`, `backup` and `ready` are the daemon's own, and no part of the command line. */
const errand = args[0] === "daemon" ? args[1] : undefined;

if (args.length === 0) {
  const { runApp } = await import("./tui/app.ts");
  process.exitCode = await runApp({});
} else if (errand === "run") {
  await (await import("./daemon/main.ts")).runDaemon(args[2] === "--successor");
} else if (errand === "backup") {
  process.exitCode = (await import("./daemon/upkeep/backups.ts")).runBackup();
} else if (errand === "ready") {
  await import("./daemon/start.ts");
} else {
  const { runCli } = await import("./cli/cli.ts");
  process.exitCode = await runCli(args, {
    app: async (options) => (await import("./tui/app.ts")).runApp(options),
    demo: async (demoArgs) => (await import("./demo/demo.ts")).runDemo(demoArgs),
    mcp: async (options) => (await import("./mcp/server.ts")).runMcp(options),
  });
}

export {};
