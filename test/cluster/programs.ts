import { existsSync } from "node:fs";
import { join } from "node:path";

/** Where `.ci/install-cluster` puts them: conda-forge's in bin/, and Debian's packages, unpacked, in debian/. */
const INSTALLED = join(import.meta.dir, "../../.ci/cluster");

export const KUBECTL = join(INSTALLED, "bin/kubectl");
export const BUSYBOX = join(INSTALLED, "debian/busybox");
export const CNI_PLUGINS = join(INSTALLED, "debian/usr/lib/cni");
export const CLUSTER_PATH = ["bin", "debian/usr/bin", "debian/usr/sbin"].map((part) => join(INSTALLED, part)).join(":");

export const isInstalled = (): boolean => [KUBECTL, BUSYBOX, CNI_PLUGINS].every((path) => existsSync(path));
export const mayRunCluster = (): boolean => process.platform === "linux" && process.getuid?.() === 0;
