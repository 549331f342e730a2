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

const sourceOf = ({ root }: Build, path: string): string => join(root, "src", path);

async function compile(build: Build, config: BuildConfig): Promise<[string, Blob][]> {
  const { outputs } = await Bun.build({
    target: "bun",
    // Names are kept for the stacks in crash reports.
    minify: { syntax: true, whitespace: true },
    define: { CODIVA_BUILD: JSON.stringify(build) },
    naming: { entry: "[name].js", chunk: "[hash].js" },
    ...config,
  });
  return outputs.map((output) => [basename(output.path).replace(".entry", ""), output]);
}

/** One half of a build. Its `last` file is stored after the others, and so tells that they are all there. */
export interface Half {
  last: string;
  bundle(build: Build): Promise<Bundles>;
}

/** The daemon and the other long-running parts are split, so that what is never used takes no memory. */
export const DAEMON: Half = {
  last: "daemon.js",
  async bundle(build) {
    const source = (path: string): string => sourceOf(build, path);
    const entry = (name: string): string => source(`${name}.entry.ts`);
    const { app, cli, ...split } = PARTS;
    const files = Object.fromEntries(
      Object.entries(split).map(([name, path]) => [entry(name), `export * from "${path}"`]),
    );
    return new Map([
      ...(await compile(build, { entrypoints: Object.keys(files), files, splitting: true })),
      ...(await compile(build, { entrypoints: [source(WORKER)], naming: basename(WORKER) })),
      [basename(GATE), Bun.file(source(GATE))],
      [basename(TOOL_SERVER), Bun.file(source(TOOL_SERVER))],
      ...(await bundleWeb(build.root)).map(([name, content]): [string, Blob] => [`${WEB_FOLDER}/${name}`, content]),
    ]);
  },
};

/** Front ends start often and must be quick, so they are bytecode, which has to be one CommonJS file each. */
export const FRONT_ENDS: Half = {
  last: "main.js",
  async bundle(build) {
    const bytecodeOf = (path: string, ...plugins: BunPlugin[]): Promise<[string, Blob][]> =>
      compile(build, { entrypoints: [sourceOf(build, path)], format: "cjs", bytecode: true, plugins });
    return new Map([
      ...(await bytecodeOf("main.ts", partsStayOut)),
      ...(await bytecodeOf(PARTS.app, shortEmojiAreWide)),
      ...(await bytecodeOf(PARTS.cli)),
      ...grammarsOf(build.root),
    ]);
  },
};
