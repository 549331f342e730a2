import { reportSession, reportSessions } from "../report.ts";
import type { Handlers } from "../table.ts";

export const commands: Handlers<"look"> = {
  async ls(run) {
    const rows = await run.call("session.list", { all: run.options.all });
    // Looking at files takes time, so a list does it only where a verdict could have gone stale.
    const ids = rows.filter((row) => row.worktree && /^(passed|failed)$/.test(row.verify ?? "")).map(({ id }) => id);
    const fresh = ids.length > 0 ? await run.call("workspace.refresh", { ids }) : [];
    await reportSessions(run, [...new Map([...rows, ...fresh].map((row) => [row.id, row])).values()]);
  },

  async show(run) {
    const row = await run.call("session.get", { id: run.id });
    const [fresh = row] = await run.call("workspace.refresh", { ids: [row.id] });
    await reportSession(run, fresh);
  },
};
