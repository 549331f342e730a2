// A project may depend on a folder beside it, as `../shared`. Beside a worktree there is then a link to that folder.
import { existsSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSameFile, namesIn, statOf } from "../../../platform/files.ts";
import { type GitPlace, gitOrNull, splitNul } from "../../../platform/git/runner.ts";

// biome-ignore format: a plain list
const MANIFESTS = [
  "package.json", "pnpm-workspace.yaml", "tsconfig*.json", "deno.json", "Cargo.toml", "go.mod", "go.work",
  "pyproject.toml", "requirements*.txt", "Pipfile", "Gemfile", "composer.json", "pubspec.yaml", "mix.exs",
  "Package.swift", "settings.gradle*", "pom.xml", "*.csproj", "CMakeLists.txt", "Makefile", "*compose*.y*ml",
];
const IS_MANIFEST = new Bun.Glob(`{${MANIFESTS.join(",")}}`);

/** A path that starts by going up, as far as its first name. */
const UPWARD_PATHS = /(\.\.\/)+[^\][/"'\\\s<>(),;:$*]+/g;

/** The folders outside the checkout that the tracked manifests name, relative to it. */
export async function namedOutside(worktree: GitPlace): Promise<string[]> {
  const pathspecs = MANIFESTS.map((name) => `:(glob)**/${name}`);
  const files = splitNul(
    (await gitOrNull(worktree, ["grep", "-I", "-l", "-z", "-F", "../", "--", ...pathspecs])) ?? "",
  );
  return files.flatMap((file) => pathsIn(worktree.cwd, file));
}

function pathsIn(root: string, file: string): string[] {
  const text = statOf(join(root, file))?.isFile() ? readFileSync(join(root, file), "utf8") : "";
  return (text.match(UPWARD_PATHS) ?? [])
    .map((path) => join(dirname(file), path))
    .filter((path) => path.startsWith("../"));
}

/** Their names. */
const linksBeside = (worktree: string): string[] =>
  namesIn(dirname(worktree)).filter((name) => statOf(join(worktree, "..", name))?.isSymbolicLink());

/** Gives a checkout that has no files yet the links that stand beside a worktree. */
export function copyLinks(worktree: string, other: string): void {
  for (const name of linksBeside(worktree))
    symlinkSync(readlinkSync(join(worktree, "..", name)), join(other, "..", name));
}

/** Returns the dependencies that it could not make resolve. */
export async function linkSiblings(
  worktree: GitPlace,
  checkout: string,
  named = namedOutside(worktree),
): Promise<string[]> {
  const wanted = new Set(await named);
  const unresolved: string[] = [];
  for (const path of wanted) {
    const [real, link] = [join(checkout, path), join(worktree.cwd, path)];
    if (!existsSync(real) || basename(path) === ".." || isSameFile(real, checkout)) continue;
    // Further up, a link would stand among the folders of other repositories.
    if (dirname(path) === ".." && !statOf(link)) symlinkSync(real, link);
    if (!isSameFile(real, link)) unresolved.push(path);
    else
      for (const name of namesIn(real).filter((one) => IS_MANIFEST.match(one)))
        for (const further of pathsIn(checkout, join(path, name))) wanted.add(further);
  }
  return unresolved;
}
