import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { BuildConfig, BunPlugin } from "bun";
import type { Build } from "../installation.ts";
import { shortEmojiAreWide } from "./emoji.ts";
import { bundleWeb, WEB_FOLDER } from "./web.ts";

/** What main.ts loads, by the name of its bundle. */
const PARTS = {
  app: "./apps/tui/app.ts",
  cli: "./apps/cli/cli.ts",
  daemon: "./server/main.ts",
  hold: "./client/hold.ts",
  backups: "./server/upkeep/backups.ts",
  make: "./platform/code-cache/make.ts",
  mcp: "./apps/mcp/server.ts",
  demo: "./apps/demo/demo.ts",
};

/** The bundled code looks for these files in its own folder. */
const WORKER = "platform/copy/copy-worker.ts";
const GATE = "agents/codex/gate.sh";
const TOOL_SERVER = "features/side-agents/tool-server.ts";
/** The app imports one by its name, when it first meets the language. */
const GRAMMARS = "highlight.js/lib/languages";

/** Files by their path in the build. */
export type Bundles = Map<string, Blob>;

const partsStayOut: BunPlugin = {
  name: "parts",
  setup(builder) {
    for (const [name, path] of Object.entries(PARTS)) {
      const filter = new RegExp(`^${RegExp.escape(path)}$`);
      builder.onResolve({ filter }, () => ({ path: `./${name}.js`, external: true }));
    }
  },
};

function grammarsOf(root: string): [string, Blob][] {
  const folder = join(dirname(Bun.resolveSync("highlight.js/package.json", root)), "lib/languages");
  return readdirSync(folder)
    .filter((name) => !name.endsWith(".js.js"))
    .map((name) => [`node_modules/${GRAMMARS}/${name}`, Bun.file(join(folder, name))]);
}

/**
 * Front ends start often and must be quick, so they are bytecode, which has to be one CommonJS file each. The rest is
 * split, so that what is never used takes no memory. Names are kept for the stacks in crash reports.
 */
export async function bundle(build: Build): Promise<Bundles> {
  const source = (path: string): string => join(build.root, "src", path);
  const entry = (name: string): string => source(`${name}.entry.ts`);
  const { app, cli, ...split } = PARTS;
  const compile = (config: BuildConfig): ReturnType<typeof Bun.build> =>
    Bun.build({
      target: "bun",
      minify: { syntax: true, whitespace: true },
      define: { CODIVA_BUILD: JSON.stringify(build) },
      naming: { entry: "[name].js", chunk: "[hash].js" },
      ...config,
    });
  const builds = await Promise.all([
    compile({ entrypoints: [source("main.ts")], format: "cjs", bytecode: true, plugins: [partsStayOut] }),
    compile({ entrypoints: [source(app)], format: "cjs", bytecode: true, plugins: [shortEmojiAreWide] }),
    compile({ entrypoints: [source(cli)], format: "cjs", bytecode: true }),
    compile({ entrypoints: [source(WORKER)], naming: basename(WORKER) }),
    compile({
      entrypoints: Object.keys(split).map(entry),
      files: Object.fromEntries(Object.entries(split).map(([name, path]) => [entry(name), `export * from "${path}"`])),
      splitting: true,
    }),
  ]);
  const outputs = builds.flatMap(({ outputs }) => outputs);
  return new Map([
    ...outputs.map((output): [string, Blob] => [basename(output.path).replace(".entry", ""), output]),
    [basename(GATE), Bun.file(source(GATE))],
    [basename(TOOL_SERVER), Bun.file(source(TOOL_SERVER))],
    ...grammarsOf(build.root),
    ...(await bundleWeb(build.root)).map(([name, content]): [string, Blob] => [`${WEB_FOLDER}/${name}`, content]),
  ]);
}
