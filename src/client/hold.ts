import { describe } from "../i18n/describe.ts";
import { noticeOf } from "../i18n/errors.ts";
import { connect } from "./connect.ts";

const DEFAULT_SECONDS = 86_400;

/**
 * `codiva daemon hold SECONDS` is the main process of a pod. It keeps a daemon running, and ends once no owner has been
 * heard of for that long.
 */
export async function runHold(given: string | undefined): Promise<number> {
  const seconds = Number(given ?? DEFAULT_SECONDS);
  // The first process of a container gets no default for any signal.
  process.on("SIGTERM", () => process.exit(143));
  try {
    if (!(seconds >= 0)) throw new Error(`daemon hold ${given}`);
    for (;;) {
      const connection = await connect({ env: process.env, cwd: "/" });
      if (!(await connection.greeted)) throw connection.cause;
      while (!connection.cause) {
        const left = seconds - (await connection.call("guest.silence", {}).catch(() => 0));
        if (left <= 0) {
          await connection.call("daemon.stop", {}).catch(() => {});
          process.exit(0);
        }
        await Promise.race([connection.closed, Bun.sleep(Math.min(left, 3600) * 1000)]);
      }
    }
  } catch (error) {
    process.stderr.write(`${describe(noticeOf(error))}\n`);
    return 1;
  }
}
