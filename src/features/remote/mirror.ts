import { join } from "node:path";
import { notice } from "../../i18n/errors.ts";
import type { Files, News } from "../../protocol/guests.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Archive, Checkpoints, Workspaces } from "../workspaces/index.ts";
import { applyChange } from "../workspaces/rewinds.ts";
import { isSameState, largeStoresOf, switchFiles } from "./files.ts";
import { conversationCopy, fetchConversation, fetchFiles, fetchLarge, fetchLeftBehind } from "./incoming.ts";
import type { Line } from "./links.ts";
import type { Stay } from "./stay.ts";

export interface MirrorUses extends Core<"paths" | "sessions" | "logs"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  archive: Archive;
}

const MOST_NAMED = 200;

/** Gives the worktree here the files that a turn has left there. `agreed` is the last state that both had. */
export async function bringHome(
  uses: MirrorUses,
  op: Operation,
  { stay: { key, place }, line }: { stay: Stay; line: Line },
  { turn, files, conversation, leftBehind }: NonNullable<News["end"]>,
  agreed: Files,
): Promise<void> {
  const { paths, logs, workspaces, checkpoints, archive } = uses;
  const { id } = op;
  const source = { line, key, place };
  await archive.finishHalfDone(op);
  const workspace = workspaces.worktree(op);
  const hasChanged = files && !isSameState(files, agreed);
  const known = [agreed.commit, agreed.head, checkpoints.latest(id)?.base ?? agreed.head];
  const steps = [
    hasChanged && checkpoints.snapshot(op),
    hasChanged && fetchFiles(source, workspace, files, known),
    conversation && fetchConversation(source, conversationCopy(paths, id, conversation.id)),
  ] as const;
  // All must be over before the operation is, whichever fails.
  await Promise.allSettled(steps);
  const [present] = await Promise.all(steps);
  const file = join(workspaces.savedFolderOf(id), `turn-${turn}.tar.gz`);
  const packed = new Set(leftBehind.length > 0 ? await fetchLeftBehind(source, file) : []);
  const saved = [...packed].slice(0, MOST_NAMED);
  const rest = leftBehind.filter((name) => !packed.has(name)).slice(0, MOST_NAMED);
  if (saved.length > 0) logs.notice(id, notice("leftBehindSaved", { file, paths: saved }), { level: "warning" });
  if (rest.length > 0) logs.notice(id, notice("leftBehind", { place, paths: rest }), { level: "warning" });
  if (!files || !present || isSameState(files, present)) return;
  const selection = [files.commit, ...known.map((commit) => `^${commit}`)];
  await fetchLarge(source, workspace, selection, largeStoresOf(workspaces, op));
  if (isSameState(present, agreed)) return switchFiles(uses, op, present, files);

  // The user has changed the worktree here meanwhile.
  const { commit } = await checkpoints.saveEverything(op);
  const tree = present.head === agreed.head && (await applyChange(workspace, files.tree, agreed.tree, present.tree));
  await switchFiles(uses, op, present, tree ? { ...files, tree } : files);
  if (!tree) logs.notice(id, notice("editsSetAside", { place, commit, path: workspace.cwd }), { level: "warning" });
}
