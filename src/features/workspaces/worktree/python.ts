// A Python whose packages lie outside the checkout may still import the project from there, by an editable install.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { refusal } from "../../../i18n/errors.ts";
import { copyItems, sizeOf, survey } from "../../../platform/copy/copy.ts";
import type { Item } from "../../../platform/copy/copy-batch.ts";
import { isWithin, namesIn, physicalPath, statOf } from "../../../platform/files.ts";
import { fromRaw, toRaw } from "../../../platform/git/raw-path.ts";
import type { Env } from "../../../platform/paths.ts";
import { findProgram, run } from "../../../platform/process.ts";
import type { OutsidePython, PythonLayer } from "../records.ts";
import { MAX_ENTRY_BYTES } from "./carry.ts";
import { type Relocation, relocateFiles, relocator } from "./relocate.ts";

const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"];

/** Both modules are loaded before any script, so nothing is imported from the current folder. */
const ASK = "import sys, site; print(sys.prefix, site.getusersitepackages(), *site.getsitepackages(), sep='\\n')";

const textOf = (file: string): string => (statOf(file)?.isFile() ? readFileSync(file, "utf8") : "");

/** The folders of the checkout, relative to it, that the editable installs in `site` import from. */
function editableFolders(site: string, checkout: string): string[] {
  const folders = namesIn(site).flatMap((name) => {
    if (name.endsWith(".pth")) return textOf(join(site, name)).split(/\r?\n/);
    if (!/^__editable__.*\.py$/.test(name)) return [];
    // Setuptools maps each package's name to its folder.
    const mapping = /^MAPPING.*/m.exec(textOf(join(site, name)))?.[0] ?? "";
    return [...mapping.matchAll(/: '([^']+)'/g)].map(([, folder = ""]) => dirname(folder));
  });
  return folders
    .filter(isAbsolute)
    .map((folder) => physicalPath("/", folder))
    .filter((folder) => isWithin(checkout, folder))
    .map((folder) => relative(checkout, folder));
}

const sitesOf = (prefix: string): string[] =>
  namesIn(join(prefix, "lib")).map((name) => join(prefix, "lib", name, "site-packages"));

/** Poetry and Pipenv name a project's virtualenv after its path, so in a worktree they would begin an empty one. */
function managedEnvironment(checkout: string, folder: string, env: Env): string | undefined {
  const home = env.HOME ?? "/";
  if (existsSync(join(folder, ".venv")) || !["poetry.lock", "Pipfile"].some((name) => existsSync(join(folder, name))))
    return;
  const cache =
    process.platform === "darwin" ? join(home, "Library/Caches") : env.XDG_CACHE_HOME || join(home, ".cache");
  return [
    env.POETRY_VIRTUALENVS_PATH || join(env.POETRY_CACHE_DIR || join(cache, "pypoetry"), "virtualenvs"),
    env.WORKON_HOME || join(env.XDG_DATA_HOME || join(home, ".local/share"), "virtualenvs"),
  ]
    .flatMap((holder) => namesIn(holder).map((name) => join(holder, name)))
    .find(
      (prefix) =>
        textOf(join(prefix, ".project")).trim() === folder ||
        sitesOf(prefix).some((site) => editableFolders(site, checkout).length > 0),
    );
}

async function activePython(cwd: string, checkout: string, env: Env): Promise<{ prefix: string; sites: string[] }> {
  const python = findProgram("python3", { cwd, env }) ?? findProgram("python", { cwd, env });
  // One inside the checkout is carried like any ignored folder. A Mac's own offers to install Xcode.
  const isSkipped =
    !python ||
    isWithin(checkout, physicalPath("/", dirname(python))) ||
    (process.platform === "darwin" && python === "/usr/bin/python3");
  const said = isSkipped ? null : await run([python, "-c", ASK], { cwd, env, timeoutMs: 30_000 });
  const [prefix = "/", ...sites] = said?.code === 0 ? said.stdout.toString().trim().split("\n") : [];
  return { prefix, sites };
}

const surveyEnvironment = (prefix: string): Promise<Item[]> =>
  survey(prefix, [""], (path) => path.endsWith("/__pycache__"));

/** What a session needs so that the user's Python imports the session's code. Null if nothing. */
export async function findOutsidePython(
  checkout: string,
  subdirectory: string,
  env: Env,
  mayCopy: boolean,
): Promise<OutsidePython | null> {
  const isProject = (folder: string): boolean => PROJECT_FILES.some((name) => existsSync(join(folder, name)));
  const project = [join(checkout, subdirectory), checkout].find(isProject);
  if (!project && !env.VIRTUAL_ENV && !env.CONDA_PREFIX) return null;
  const managed = project && !env.VIRTUAL_ENV && managedEnvironment(checkout, project, env);
  const { prefix, sites } = managed
    ? { prefix: managed, sites: sitesOf(managed) }
    : await activePython(project ?? checkout, checkout, env);
  const imports = [...new Set(sites.flatMap((site) => editableFolders(site, checkout)))];
  const isVirtual = mayCopy && existsSync(join(prefix, "pyvenv.cfg")) && !isWithin(checkout, prefix);
  if (isVirtual && (project || imports.length > 0) && sizeOf(await surveyEnvironment(prefix)) <= MAX_ENTRY_BYTES) {
    const usual = join(project ?? checkout, ".venv");
    return { virtualenv: prefix, copy: relative(checkout, statOf(usual) ? `${usual}-active` : usual) };
  }
  const hasOwn = [".venv", "venv", "uv.lock"].some((name) => statOf(join(project ?? checkout, name)));
  const isUsers = isVirtual || prefix === env.CONDA_PREFIX || isWithin(env.HOME ?? prefix, prefix);
  if (imports.length === 0 && (!project || hasOwn || !isUsers || sites.length === 0)) return null;
  const folder = relative(checkout, join(project ?? checkout, ".venv-active"));
  return { imports, layer: mayCopy ? { prefix, sites, folder } : undefined };
}

/** Makes a virtualenv that has all of a shared Python's packages and commands, and takes what the session installs. */
export async function addLayer({ prefix, sites }: PythonLayer, to: string, env: Env): Promise<void> {
  const python = join(prefix, "bin/python3");
  const made = await run([python, "-I", "-m", "venv", "--without-pip", to], { cwd: "/", env, timeoutMs: 60_000 });
  const [site] = sitesOf(to);
  if (made.code !== 0 || !site) throw refusal("pythonLayerFailed", { python, reason: made.stderr.toString().trim() });
  const lines = sites.map((shared) => `import site; site.addsitedir(${JSON.stringify(shared)})\n`);
  writeFileSync(join(site, "shared.pth"), lines.join(""));
  // A command such as pip or pytest names its interpreter.
  const scripts = [];
  for (const path of namesIn(join(prefix, "bin")).map((name) => `bin/${name}`)) {
    const start = statOf(join(prefix, path))?.isFile() ? await Bun.file(join(prefix, path)).slice(0, 512).text() : "";
    if (start.startsWith("#!") && start.includes(`${prefix}/bin/python`)) scripts.push(toRaw(path));
  }
  const items = await survey(prefix, scripts);
  await copyItems(prefix, to, items);
  await relocateFiles(to, items, { moves: new Map([[join(prefix, "bin"), join(to, "bin")]]) });
}

/** Copies a virtualenv into a worktree. What is there already stays. */
export async function copyVirtualenv(
  from: string,
  to: string,
  relocation: Relocation,
  signal: AbortSignal,
): Promise<void> {
  const relocate = relocator(relocation.moves);
  const items = (await surveyEnvironment(from)).map((item) =>
    item.target === undefined ? item : { ...item, target: toRaw(relocate(fromRaw(item.target))) },
  );
  await copyItems(from, to, items, { signal });
  await relocateFiles(to, items, relocation);
}
