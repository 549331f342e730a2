import * as z from "zod/mini";
import type { Notice } from "../model/notice.ts";
import { method } from "./method.ts";

export interface PoolCheck {
  problem: Notice | null;
  /** What a pod turned out to have: its programs' versions, and its agents' ids. Null if none ran. */
  pod: { codiva: string | null; git: string | null; ready: string[]; signedOut: string[] } | null;
}

export const poolMethods = {
  /** Starts a pod, looks inside and deletes it again. */
  "pool.check": method("user", { pool: z.string() }).returns<PoolCheck>(),
};
