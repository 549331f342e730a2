import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

export const IS_PUBLISHED = !(manifest as { private?: boolean }).private;

/** A bundled copy of an installation, in the code cache. `root` and `stamp` are those of the installation. */
export interface Build {
  root: string;
  stamp: string;
  folder: string;
}

/** The bundler defines it. */
declare const CODIVA_BUILD: Build | undefined;

/** Null in code that runs from its source. */
export const BUILD: Build | null = typeof CODIVA_BUILD === "undefined" ? null : CODIVA_BUILD;

/** The folder that codiva is installed in. */
export const PACKAGE_ROOT = BUILD?.root ?? join(import.meta.dir, "..", "..");

/** The `codiva` command of this installation. */
export const LAUNCHER = `${PACKAGE_ROOT}/bin/codiva`;

/** The sources of a checkout change with no install. Tests name their own cache, so that an edit does not disturb them. */
const followsEdits = (): boolean => !PACKAGE_ROOT.includes("/node_modules/") && !process.env.CODIVA_CODE_CACHE;

function editTimes(): string[] {
  const sources = [...new Bun.Glob("src/**").scanSync(PACKAGE_ROOT)].sort();
  return [...sources, "node_modules/.package-lock.json"].map((path) => {
    const { lastModified, size } = Bun.file(`${PACKAGE_ROOT}/${path}`);
    return `${path} ${lastModified} ${size}`;
  });
}

/** Changes whenever codiva is installed again, or its checkout is edited. Null in the middle of an install. */
export async function installationStamp(): Promise<string | null> {
  try {
    const { ino, ctimeMs, mtimeMs } = await Bun.file(`${PACKAGE_ROOT}/package.json`).stat();
    // An image's files have another inode on each node, so deploy/Containerfile marks them with the time 0.
    const facts = [PACKAGE_ROOT, Bun.revision, mtimeMs === 0 ? VERSION : [ino, ctimeMs], followsEdits() && editTimes()];
    return Bun.hash(facts.join()).toString(36);
  } catch {
    return null;
  }
}
