import { join } from "node:path";

/** The folder that codiva is installed in. */
export const PACKAGE_ROOT = join(import.meta.dir, "..", "..");

/** The `codiva` command of this installation. */
export const LAUNCHER = join(PACKAGE_ROOT, "bin", "codiva");
