import type { Database } from "bun:sqlite";
import type { Session } from "../session/session.ts";

export const loadSessions = (database: Database): Session[] =>
  database
    .query<{ state: string }, []>("SELECT state FROM sessions ORDER BY rowid")
    .all()
    .map((row) => JSON.parse(row.state));

export function saveSession(database: Database, session: Session): void {
  database
    .query("INSERT INTO sessions VALUES (?, ?) ON CONFLICT DO UPDATE SET state = excluded.state")
    .run(session.id, JSON.stringify(session));
}

/** Deletes a session with its log and its records. */
export function deleteSession(database: Database, id: string): void {
  database.transaction(() => {
    database.query("DELETE FROM sessions WHERE id = ?").run(id);
    database.query("DELETE FROM entries WHERE session = ?").run(id);
    database.query("DELETE FROM bodies WHERE session = ?").run(id);
    database.query("DELETE FROM records WHERE owner = ?").run(id);
  })();
}
