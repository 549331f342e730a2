import { Database } from "bun:sqlite";
import { closeSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { refusal } from "../../i18n/errors.ts";
import { MIGRATIONS } from "./schema.ts";

export const SCHEMA_VERSION = MIGRATIONS.length;

export const schemaVersionOf = (database: Database): number =>
  database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;

/**
 * Rewrites the file, which gives the space of deleted rows back. Only this removes their text for certain: the
 * write-ahead log has it too, and `secure_delete` misses the copies that SQLite leaves when it moves a row.
 */
export function compact(database: Database): void {
  database.run("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

/** Puts all that was committed on the disk. SQLite could do that at each commit, but would block the daemon. */
export async function syncToDisk(database: Database): Promise<void> {
  await using log = await open(`${database.filename}-wal`);
  await log.datasync();
}

export function openDatabase(path: string): Database {
  // SQLite gives its side files the mode of this one.
  closeSync(openSync(path, "a", 0o600));
  const database = new Database(path, { strict: true });
  try {
    const version = schemaVersionOf(database);
    if (version > SCHEMA_VERSION) throw refusal("databaseTooNew", { path, version, known: SCHEMA_VERSION });
    database.run("PRAGMA secure_delete = ON");
    database.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 5000");
    if (version < SCHEMA_VERSION) {
      database.transaction(() => {
        for (const step of MIGRATIONS.slice(version)) database.run(step);
        database.run(`PRAGMA user_version = ${SCHEMA_VERSION}`);
      })();
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
