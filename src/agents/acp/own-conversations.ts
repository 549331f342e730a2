// An added agent's file tools run in the process that stores its conversations, so no rule can part the two. Its
// sandbox therefore shows a folder of the session's own in place of each that holds conversations.
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { logFault } from "../../platform/faults.ts";
import { namesIn, statOf } from "../../platform/files.ts";
import { canConfine } from "../../sandbox/confine.ts";
import { existing, type Limits } from "../../sandbox/reach.ts";
import type { OpenOptions } from "../contract.ts";
import type { Profile } from "./profile.ts";

const HOLDS_CONVERSATIONS =
  /^(.*[-_])?(sessions?|conversations?|chats?|threads|transcripts|history|projects|tasks|checkpoints|logs?|tmp)([-_].*)?$/i;
/** One conversation cannot be copied out of a database, and a file tool cannot read one. */
const DATABASE = /\.(db|sqlite3?)$/;
/** A shorter id may be a count, which starts again in each session's folder. */
const UNIQUE_LENGTH = 16;

/** Some agents keep theirs one level down, as in `data/tasks`. */
function conversationFolders(parent: string, settings: string[], depth = 2): string[] {
  return namesIn(parent).flatMap((name) => {
    const path = join(parent, name);
    if (!statOf(path)?.isDirectory() || settings.includes(path) || name === "node_modules") return [];
    if (HOLDS_CONVERSATIONS.test(name)) return namesIn(path).some((file) => DATABASE.test(file)) ? [] : path;
    return depth > 1 ? conversationFolders(path, settings, depth - 1) : [];
  });
}

/** Copies the files that are named after the conversation, where they are newer. */
function copyConversation(id: string, from: string, to: string): void {
  if (id.length < UNIQUE_LENGTH) return;
  const changedAt = (folder: string, file: string): number => Math.round(statOf(join(folder, file))?.mtimeMs ?? 0);
  for (const file of new Bun.Glob("**").scanSync({ cwd: from, dot: true })) {
    if (file.includes(id) && changedAt(from, file) > changedAt(to, file))
      cpSync(join(from, file), join(to, file), { preserveTimestamps: true });
  }
}

export class OwnConversations {
  /** By the path of each of the agent's folders, the session's. */
  readonly standIns: Record<string, string> = {};

  /** Null where there is no need, or no mount can be made. */
  static of({ readsOwnFolders, ownFolders }: Profile, options: OpenOptions): OwnConversations | null {
    const isOfUse = readsOwnFolders && ownFolders && process.platform === "linux" && canConfine(options.env, true);
    return isOfUse ? new OwnConversations(ownFolders(options), options) : null;
  }

  private constructor(folders: Partial<Limits>, { scratch, conversation }: OpenOptions) {
    const settings = existing(folders.protected ?? []);
    for (const shared of existing(folders.writable ?? []).flatMap((one) => conversationFolders(one, settings))) {
      const own = join(scratch, "conversations", Bun.hash(shared).toString(36));
      mkdirSync(own, { recursive: true });
      this.standIns[shared] = own;
      // Another session may have begun it, or this one outside the sandbox.
      if (conversation) copyConversation(conversation.id, shared, own);
    }
  }

  /** Puts the conversation where a fork, `full` mode and the agent's own app look for it. */
  share(id: string): void {
    try {
      for (const [shared, own] of Object.entries(this.standIns)) copyConversation(id, own, shared);
    } catch (error) {
      // The session goes on from its own copy.
      logFault(error);
    }
  }
}
