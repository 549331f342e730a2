import { refusal } from "../../i18n/errors.ts";
import { isUnreadyFork } from "../../model/actions.ts";
import { sessionMethods } from "../../protocol/sessions.ts";
import { acting, assertLive, type Environments, type Handlers, serve } from "../sessions/index.ts";
import { allow, answer, deny, type ReplyUses } from "./replies.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Tasks } from "./tasks.ts";

interface Uses extends ReplyUses {
  environments: Environments;
  tasks: Tasks;
  scheduler: Scheduler;
}

export function turnHandlers(uses: Uses): Handlers {
  const { sessions, environments, requests, turns, tasks, scheduler } = uses;
  return serve(sessionMethods, {
    "session.create": async (task, caller) => sessions.row((await tasks.create(caller, task)).id),
    "session.fork": async ({ id, ...options }, caller) =>
      sessions.row(await tasks.fork(caller, caller.session(id), options)),

    "session.send": acting(sessions, (session, { text, images, steer }, caller) => {
      environments.adopt(session, caller.env);
      return steer ? turns.steer(session.id, { text, images }) : turns.submit(session.id, { text, images });
    }),
    "session.resume": acting(sessions, (session, _, caller) => {
      environments.adopt(session, caller.env);
      return isUnreadyFork(session) ? tasks.prepareFork(session.id, caller.env) : turns.resume(session.id);
    }),
    "session.unqueue": scheduler.beforeAdvancing(
      acting(sessions, ({ id }, { seq }) => sessions.dispatch(id, { type: "unqueue", seq })),
    ),
    "session.promote": scheduler.beforeAdvancing(
      acting(sessions, ({ id, status }) => {
        if (status !== "queued") throw refusal("notQueued", { id });
        scheduler.promote(id);
      }),
    ),

    "session.allow": acting(sessions, (session, { request, always = false }) => allow(uses, session, request, always)),
    "session.deny": acting(sessions, (session, { request, reason }) => deny(uses, session, request, reason)),
    "session.answer": acting(sessions, (session, { request, answers }) => answer(uses, session, request, answers)),

    "session.switch": acting(sessions, ({ id }, { agent }) => turns.switchAgent(id, agent)),
    "session.mode": acting(sessions, async (session, { mode }) => {
      assertLive(session);
      await turns.driver(session.id).setMode(mode);
      requests.reconsider(session.id);
    }),
    "session.model": acting(sessions, (session, { model }) => {
      assertLive(session);
      return turns.driver(session.id).setModel(model);
    }),
  });
}
