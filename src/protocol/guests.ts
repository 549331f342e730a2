// Between the daemon that owns a session and the one on which it runs. There the session is a guest, named by its key.
import * as z from "zod/mini";
import { LIMITS } from "../model/limits.ts";
import type { Notice } from "../model/notice.ts";
import { MODES } from "../model/settings.ts";
import { flag, method, natural, optionalText } from "./method.ts";
import { image } from "./sessions.ts";

const text = z.string();
const texts = z.array(text);
const line = text.check(z.maxLength(2000));
const amount = z.number().check(z.nonnegative());
const yes = z.optional(z.literal(true));
const oid = text.check(z.regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/));
const name = text.check(z.regex(/^\w[\w.-]{0,99}$/));
const key = name;
/** A file of Git LFS, as its path under `lfs/objects`. */
const largeFile = text.check(z.regex(/^[0-9a-f]{2}\/[0-9a-f]{2}\/[0-9a-f]{64}$/));
const relativePath = text.check(z.refine((path) => path.split("/").every((part) => !/^(\.{0,2}|\.git)$/i.test(part))));

const params = z.optional(z.record(text, z.union([text, z.number(), z.boolean(), z.null(), texts])));
const noticeOf = (depth: number): z.ZodMiniType<Notice> =>
  z.object({
    code: name,
    params,
    ...(depth > 0 && { cause: z.optional(noticeOf(depth - 1)) }),
  }) as z.ZodMiniType<Notice>;
export const notice = noticeOf(4);

/** A worktree's state. `commit` has its files, and is `head` or a child of that. */
export const Files = z.object({
  commit: oid,
  tree: oid,
  head: oid,
  staged: z.nullable(oid),
  merging: z.nullable(oid),
  operation: z.optional(z.enum(["rebase", "am", "cherry-pick", "revert"])),
});
export type Files = z.infer<typeof Files>;

const conversation = z.nullable(z.object({ id: line, memo: z.optional(z.record(line, z.union([line, z.number()]))) }));
const round = z.nullable(z.object({ number: natural, of: natural }));
const reply = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("allow") }),
  z.object({ kind: z.literal("deny"), reason: optionalText }),
  z.object({ kind: z.literal("cancel") }),
  z.object({ kind: z.literal("answer"), answers: z.array(texts) }),
]);
export const Replies = z.record(text, reply);

/** What a session has used and learnt so far. It goes out with each errand, and comes back as it grows. */
const tallies = {
  requestCount: natural,
  tokens: z.nullable(z.object({ input: amount, output: amount })),
  context: z.nullable(z.object({ used: amount, size: amount })),
  costUsd: z.nullable(amount),
  plan: z.array(z.object({ text: line, state: z.enum(["pending", "active", "done"]) })).check(z.maxLength(200)),
};
const choices = z.object({ chosenModel: z.nullable(line), effort: z.nullable(line), planning: z.boolean() });

/** All that the owner may change while an errand is under way. It is sent whole, so sending it twice does no harm. */
const Orders = z.object({
  mode: z.enum(MODES),
  model: z.nullable(text),
  /** After a turn, the guest runs `verify` and has the agent repair what fails. */
  repairs: z.boolean(),
  stop: z.boolean(),
  replies: Replies,
  rules: z.array(z.object({ id: text, action: z.enum(["command", "edit", "other"]), pattern: text, sandboxed: flag })),
  env: z.record(text, text),
});
export type Orders = z.infer<typeof Orders>;

export const OwnerSettings = z.object({
  setup: text,
  teardown: text,
  verify: text,
  scriptTimeoutSeconds: z.number(),
  maxRepairs: natural,
  maxBudgetUsd: z.optional(z.number()),
  networkAccess: z.boolean(),
  sandboxEnv: texts,
  permissionMode: z.optional(z.enum(["default", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"])),
  codexSandbox: z.optional(z.enum(["read-only", "workspace-write", "danger-full-access"])),
  codexNetworkAccess: flag,
});
export type OwnerSettings = z.infer<typeof OwnerSettings>;

/** Makes the guest if there is none, and brings its worktree to `files`. */
const Setting = z.object({
  key,
  cache: name,
  title: text,
  agent: text,
  mode: z.enum(MODES),
  branch: text,
  subdirectory: z.union([z.literal(""), relativePath]),
  /** The tip of the branch, and then that of its upstream. */
  base: z.nullable(z.object({ name: text, tips: z.array(oid) })),
  /** Where the session's own change starts, and the commits that it has been given of sessions that it is stacked on. */
  start: oid,
  parents: z.array(oid),
  files: Files,
  settings: OwnerSettings,
  isSandbox: z.boolean(),
  /** A tree with the agents' settings that the checkout has, such as .claude. Agents read those there. */
  agentFiles: z.nullable(oid),
  usesLfs: z.boolean(),
  prompt: text,
  identity: z.array(z.tuple([z.enum(["user.name", "user.email"]), text])),
  extraFiles: z.array(z.object({ path: relativePath, base64: text, executable: z.boolean() })),
  env: z.record(text, text),
});
export type Setting = z.infer<typeof Setting>;

const message = z.object({ seq: natural, text, images: z.array(image), automatic: yes, unasked: yes });

const Task = z.object({
  /** The number of its first turn, which also names the errand. */
  turn: natural,
  message,
  briefings: texts,
  /** What was said that this agent has not seen, and the same for an agent that cannot resume its conversation. */
  unseen: texts,
  recap: texts,
  conversation,
  /** The upload that holds the conversation's file. */
  upload: z.nullable(name),
  wantsTitle: z.boolean(),
  /** The seat is given up after this errand, so the agent must have written all that it will. */
  isLast: z.boolean(),
  round,
  choices,
  tallies: z.object(tallies),
});
export type Task = z.infer<typeof Task>;

const withBody = { seq: natural, at: amount, body: text.check(z.maxLength(4096)), size: natural };
const entry = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("user"),
    state: z.enum(["queued", "sent", "cancelled"]),
    automatic: yes,
    unasked: yes,
    ...withBody,
  }),
  z.object({
    kind: z.enum(["assistant", "thinking"]),
    seq: natural,
    at: amount,
    text: text.check(z.maxLength(2 ** 16)),
    continued: yes,
    fence: optionalText,
  }),
  z.object({
    kind: z.literal("tool"),
    name: text.check(z.maxLength(2 ** 18)),
    category: z.enum(["command", "edit", "read", "search", "fetch", "agent", "other"]),
    title: text.check(z.maxLength(2 ** 18)),
    state: z.enum(["running", "done", "failed", "denied", "cancelled"]),
    isDiff: yes,
    tail: z.optional(line),
    ...withBody,
  }),
  z.object({ kind: z.literal("notice"), level: z.enum(["info", "warning", "error"]), notice, ...withBody }),
]);

const request = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("permission"),
    id: name,
    action: z.enum(["command", "edit", "plan", "other"]),
    tool: text,
    text,
    command: optionalText,
    paths: z.optional(texts),
    diff: optionalText,
    sandboxed: flag,
    outsideSandbox: flag,
    needsPerson: flag,
    reason: optionalText,
  }),
  z.object({
    kind: z.literal("question"),
    id: name,
    blocking: z.boolean(),
    questions: z.array(
      z.object({
        text,
        header: optionalText,
        options: z.array(z.object({ label: text, description: optionalText })),
        multiSelect: z.boolean(),
        secret: z.optional(z.boolean()),
      }),
    ),
  }),
]);

const State = z.object({
  phase: z.enum(["queued", "creating", "running"]),
  worktree: z.nullable(text),
  requests: z.array(request).check(
    z.maxLength(LIMITS.waitingRequests),
    z.refine((all) => JSON.stringify(all).length <= 2 * LIMITS.requestBytes),
  ),
  tallies: z.object({
    ...tallies,
    model: z.nullable(line),
    capabilities: z.nullable(z.record(name, z.boolean())),
    sandboxed: z.boolean(),
  }),
  turns: natural,
  conversation,
  title: z.nullable(line),
  mode: z.enum(MODES),
  choices,
  note: z.nullable(notice),
  stage: z.nullable(z.enum(["verify", "repair"])),
  round,
  verify: z.nullable(z.enum(["running", "passed", "failed", "stale"])),
});
export type State = z.infer<typeof State>;

/** How an errand has ended. */
const Outcome = z.object({
  failure: z.nullable(
    z.object({ cause: z.enum(["auth", "rate_limit", "connection", "failed"]), notice, resetAt: z.optional(amount) }),
  ),
  isInterrupted: z.boolean(),
  asks: z.boolean(),
  offers: z.boolean(),
  /** Why the repairs have stopped. */
  gaveUp: z.nullable(notice),
  verdict: z.nullable(z.object({ command: text, passed: z.boolean(), output: text, tree: oid, counts: z.boolean() })),
});
export type Outcome = z.infer<typeof Outcome>;

/** What has changed for one guest. After one with an `end`, there is no more until the owner follows again. */
export const News = z.object({
  entries: z.array(z.object({ entry, body: optionalText })),
  /** The owner's messages that the agent has, by the owner's numbers. */
  taken: z.optional(z.array(natural)),
  activity: z.optional(line),
  state: z.optional(State),
  end: z.optional(
    z.object({
      turn: natural,
      prompt: z.nullable(line),
      /** Null where the turn left no worktree. */
      files: z.nullable(Files),
      /** Paths and refs with work that no checkpoint holds. */
      leftBehind: z.array(line),
      conversation,
      outcome: z.nullable(Outcome),
    }),
  ),
  /** The guest has been discarded there. */
  gone: yes,
});
export type News = z.infer<typeof News>;

export const Holdings = z.object({ commits: z.array(oid), files: z.nullable(Files), isNew: z.boolean() });
export const Download = z.object({ upload: name, size: natural, start: natural, data: text });

export const LeftBehind = z.extend(Download, { names: z.array(line) });
export const Checked = z.object({ passed: z.boolean(), notice, output: text, counts: z.boolean() });

/** The owner checks each result against its schema, since what comes from another machine is only data. */
export const guestMethods = {
  /** The commits that a cache has, or one of its submodules, and what the guest's worktree holds. */
  "guest.look": method("owner", { key, cache: name, submodule: z.optional(relativePath) }).returns<
    z.infer<typeof Holdings>
  >(),
  /** Those of these that the cache lacks. */
  "guest.lacks": method("owner", { cache: name, large: z.array(largeFile) }).returns<string[]>(),
  "guest.put": method("owner", { upload: name, offset: natural, data: text }).returns(),
  /** Takes an uploaded pack into a cache. */
  "guest.receive": method("owner", {
    cache: name,
    submodule: z.optional(relativePath),
    upload: z.nullable(name),
    tips: z.array(oid).check(z.minLength(1)),
    shallow: z.array(oid),
    large: z.array(z.object({ file: largeFile, upload: name })),
  }).returns(),
  /** Does nothing if that errand has been started already. */
  "guest.start": method("owner", { setting: Setting, task: Task, orders: Orders }).returns(),
  /** Has `guest.news` tell of an errand from the turn `from` on. False if there is no such errand. */
  "guest.follow": method("owner", { key, errand: natural, from: natural, orders: Orders }).returns<boolean>(),
  "guest.order": method("owner", { key, errand: natural, orders: Orders }).returns(),
  /** True if the message has joined the running turn. */
  "guest.steer": method("owner", { key, errand: natural, message }).returns<boolean>(),
  /** Waits for news of the guests that this connection follows, for ten seconds at most. */
  "guest.news": method("owner", {}).returns<[key: string, news: News][]>(),
  /** The start of a pack of what `files` has and `known` do not. */
  "guest.pack": method("owner", { key, files: Files, known: z.array(oid) }).returns<z.infer<typeof Download>>(),
  /** The vendor's file of the conversation, less the start that the owner has. Null if there is none. */
  "guest.conversation": method("owner", { key, size: natural, hash: text }).returns<z.infer<typeof Download> | null>(),
  /** An archive of the work that no checkpoint holds, with the names of what is in it. */
  "guest.leftBehind": method("owner", { key }).returns<z.infer<typeof LeftBehind> | null>(),
  "guest.large": method("owner", { key, file: largeFile }).returns<z.infer<typeof Download> | null>(),
  /** The rest of any of those. */
  "guest.get": method("owner", { upload: name, offset: natural }).returns<string>(),
  /** Runs `verify` in the guest's worktree, or `setup` and `verify` on the result of a landing. */
  "guest.check": method("owner", {
    setting: Setting,
    result: z.optional(z.object({ commit: oid, base: text })),
  }).returns<z.infer<typeof Checked>>(),
  "guest.cancelCheck": method("owner", { key }).returns(),
  /** Runs `teardown`, and gives the guest up. */
  "guest.close": method("owner", { key, env: z.record(text, text) }).returns(),
  /** The seconds since an owner was last heard of, or since the daemon began. */
  "guest.silence": method("owner", {}).returns<number>(),
};
