import * as z from "zod/mini";

/**
 * Who may call a method. `user` shuts out any process that a sandboxed session started; `work` lets one in,
 * but the handler must keep it from reaching a session of a higher mode. `overview` is a read across sessions, and shuts
 * them out too. `owner` shuts out the processes of every
 * session, in `full` too. A paired device may call only what server/web/rights.ts lists.
 */
export type Access = "read" | "overview" | "work" | "user" | "owner";

export interface Method<Params extends z.ZodMiniType = z.ZodMiniType, Result = unknown> {
  access: Access;
  params: Params;
  /** Only a type. */
  result?: Result;
}

export const method = <Shape extends z.core.$ZodLooseShape>(access: Access, shape: Shape) => ({
  returns: <Result = null>(): Method<z.ZodMiniObject<Shape>, Result> => ({ access, params: z.object(shape) }),
});

/** A session's id, or a unique prefix of it or of its branch. */
export const id = z.string().check(z.minLength(1));
/** A folder on the daemon's machine that names a repository; by default the one that the client attached from. */
export const cwd = z.optional(z.string());
export const flag = z.optional(z.boolean());
export const optionalText = z.optional(z.string());
export const natural = z.int().check(z.nonnegative());
