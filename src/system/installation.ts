import { statSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "./self.ts";

/** Changes whenever codiva is installed again. Null in the middle of that. */
export function installationStamp(): string | null {
  const stats = statSync(join(PACKAGE_ROOT, "package.json"), { throwIfNoEntry: false });
  return stats ? `${stats.ino}-${stats.ctimeMs}` : null;
}
