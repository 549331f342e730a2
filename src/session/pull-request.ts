export type PullRequestState =
  | "checking"
  | "unavailable"
  | "mergeable"
  | "checks_running"
  | "checks_failed"
  | "conflicting"
  | "changes_requested"
  | "merged"
  | "closed";

export interface PullRequest {
  number: number;
  url: string;
  state: PullRequestState;
  draft: boolean;
  title: string | null;
  /** The commit that `state` describes. */
  headCommit: string | null;
}
