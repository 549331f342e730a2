import type { Entry } from "./fleet/host.ts";
import type { Band, View } from "./view.ts";

/** What fills the terminal. `layout` is its body; a modal takes the place of its dock. */
export interface Screen extends View {
  /** The session that commands and keys act on. */
  readonly entry: Entry | undefined;
  /** The key table that the help shows first. */
  readonly scope?: string;
  /** An input has the keys, when no modal does. */
  readonly takesText?: boolean;
  /** There is unsent text under the user's hands. */
  readonly isTyping?: boolean;
  /** The input and the agent's request, under the body and the passing messages. */
  dock?(width: number, height: number): Band[];
  /** Stops the turn that is shown, wherever the keys are. */
  interrupt?(): void;
  /** The right end of the bottom line. */
  status?(): string;
}
