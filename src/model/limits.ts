const MB = 1024 * 1024;

/** Well above real use. Past one of these, the input is refused. */
export const LIMITS = {
  promptBytes: 16 * MB,
  imageBytes: 20 * MB,
  imagesPerMessage: 20,
  /** One message between a client and the daemon, or from an agent. */
  lineBytes: 128 * MB,
  /** One session's waiting permission requests and questions, with their diffs. */
  requestBytes: 8 * MB,
  waitingRequests: 200,
  /** The new objects of one checkpoint from another machine, or a conversation or an archive of ignored files from there. */
  incomingBytes: 2048 * MB,
  /** The files that `remoteFiles` names, together. */
  remoteFilesBytes: 64 * MB,
} as const;

/** How long discarded, removed and merged work can be brought back. */
export const RETENTION_MS = 30 * 24 * 60 * 60 * 1000;

/** After this long with no app open, or with no key pressed in one, the app tells what has happened meanwhile. */
export const AWAY_MS = 10 * 60 * 1000;
