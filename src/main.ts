const args = process.argv.slice(2);

if (args.length === 0) {
  const { runApp } = await import("./tui/app.ts");
  process.exitCode = await runApp({});
} else if (args[0] === "daemon" && args[1] === "run") {
  const { runDaemon } = await import("./daemon/main.ts");
  await runDaemon();
} else {
  const { runCli } = await import("./cli/cli.ts");
  process.exitCode = await runCli(args, {
    app: async (options) => (await import("./tui/app.ts")).runApp(options),
    demo: async (demoArgs) => (await import("./demo/demo.ts")).runDemo(demoArgs),
    mcp: async (options) => (await import("./mcp/server.ts")).runMcp(options),
  });
}

export {};
