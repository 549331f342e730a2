import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { BuildConfig } from "bun";

/** Where a build keeps the browser's files. */
export const WEB_FOLDER = "web";

/** The web app's files by name. What the list does not need is split off, and loaded when a screen does. */
export async function bundleWeb(root: string): Promise<[string, Blob][]> {
  const source = (path: string): string => join(root, "src/apps/web", path);
  const compile = (config: BuildConfig): ReturnType<typeof Bun.build> =>
    Bun.build({
      target: "browser",
      minify: true,
      jsx: { runtime: "automatic", importSource: "preact", development: false },
      naming: { entry: "[name].[ext]", chunk: "[hash].[ext]" },
      ...config,
    });
  const builds = await Promise.all([
    compile({ entrypoints: [source("main.tsx")], splitting: true }),
    compile({ entrypoints: [source("worker/codiva-worker.ts"), source("styles/style.css")] }),
  ]);
  return [
    ...builds.flatMap(({ outputs }) => outputs).map((output): [string, Blob] => [basename(output.path), output]),
    ...readdirSync(source("public")).map((name): [string, Blob] => [name, Bun.file(source(`public/${name}`))]),
  ];
}
