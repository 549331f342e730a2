import { reportSession, reportSessions } from "../report.ts";
import type { Handlers } from "../table.ts";

export const commands: Handlers<"look"> = {
  ls: async (run) => reportSessions(run, await run.call("session.list", { all: run.options.all })),

  show: async (run) => reportSession(run, await run.call("session.get", { id: run.id })),
};
