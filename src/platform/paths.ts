import { homedir } from "node:os";
import { join, resolve } from "node:path";

export type Env = Record<string, string | undefined>;

export interface Paths {
  home: string;
  config: string;
  database: string;
  backups: string;
  logs: string;
  worktrees: string;
  /** Each session's own git directory. */
  repositories: string;
  /** Checkpoints and saved commits, in one git directory for each repository of the user's. */
  stores: string;
  /** Images that were attached to messages, a folder for each session. */
  attachments: string;
  /** Ignored files of discarded, removed and merged sessions. */
  saved: string;
  /** Files that can be made again at any time. */
  cache: string;
  /** The key with which the daemon proves itself to paired devices. */
  webKey: string;
  /** Held by the one daemon of this home. */
  lock: string;
  socket: string;
}

/** A socket's path must fit in 104 bytes on macOS and 108 on Linux. */
const SOCKET_PATH_BYTES = 100;

function socketOf(home: string): string {
  const inHome = join(home, "daemon.sock");
  if (Buffer.byteLength(inHome) <= SOCKET_PATH_BYTES) return inHome;
  // Not TMPDIR, since every client of this home must arrive at the same path.
  return `/tmp/codiva-${process.getuid?.()}/${Bun.hash(home).toString(36)}.sock`;
}

export function pathsOf(env: Env): Paths {
  const home = resolve(env.CODIVA_HOME || join(env.HOME || homedir(), ".codiva"));
  return {
    home,
    config: join(home, "config.json"),
    database: join(home, "codiva.db"),
    backups: join(home, "backups"),
    logs: join(home, "logs"),
    worktrees: join(home, "worktrees"),
    repositories: join(home, "repositories"),
    stores: join(home, "stores"),
    attachments: join(home, "attachments"),
    saved: join(home, "saved"),
    cache: join(home, "cache"),
    webKey: join(home, "web.key"),
    lock: join(home, "daemon.lock"),
    socket: socketOf(home),
  };
}
