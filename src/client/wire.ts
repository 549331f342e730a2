/** A byte stream to a daemon: its socket, or the stdio of a command that reaches another machine. */
export interface Wire {
  write(bytes: string | Uint8Array): void;
  close(): void;
}

export interface Receiver {
  data(chunk: Uint8Array): void;
  /** Called once. `cause` says why, where more is known than that the stream ended. */
  end(cause?: Error): void;
}
