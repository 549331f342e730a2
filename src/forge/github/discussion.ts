import { refusal } from "../../i18n/errors.ts";
import type { Address, Comment, Thread, Topic } from "../contract.ts";
import { type Gh, nextCursor, nodesOf, PAGE_INFO, type Page, type Variables } from "./gh.ts";

interface CommentNode {
  author: { login: string } | null;
  body: string;
}

interface ThreadNode {
  id: string;
  isResolved: boolean;
  isOutdated: boolean;
  diffSide: string;
  path: string;
  line: number | null;
  startLine: number | null;
  originalLine: number | null;
  originalStartLine: number | null;
  comments: Page<CommentNode>;
}

interface TopicNode {
  __typename: string;
  url: string;
  title: string;
  body: string;
  comments: { nodes: (CommentNode | null)[] | null };
}

const COMMENT = "author { login } body";
const COMMENTS = `nodes { ${COMMENT} } ${PAGE_INFO}`;
const THREAD = `id isResolved isOutdated diffSide path line startLine originalLine originalStartLine
  comments(first: 100) { ${COMMENTS} }`;

const commentOf = ({ author, body }: CommentNode): Comment => ({ author: author?.login ?? "ghost", body });

/** Every node of one of a pull request's lists. */
async function readList<Node>(gh: Gh, pull: Address, list: string, fields: string): Promise<Node[]> {
  const nodes: Node[] = [];
  let after: string | null = null;
  const selection = (variables: Variables): string =>
    `${variables.repository(pull.project)} { pullRequest(number: ${variables.add("Int!", pull.number)}) {
      list: ${list}(first: 100, after: ${variables.add("String", after)}) { nodes { ${fields} } ${PAGE_INFO} } } }`;
  do {
    const data = await gh.query<{ repository: { pullRequest: { list: Page<Node> | null } } }>(selection);
    nodes.push(...nodesOf(data.repository.pullRequest.list));
    after = nextCursor(data.repository.pullRequest.list);
  } while (after);
  return nodes;
}

async function commentsOf(gh: Gh, thread: ThreadNode): Promise<Comment[]> {
  const nodes = nodesOf(thread.comments);
  for (let after = nextCursor(thread.comments); after; ) {
    const { node } = await gh.query<{ node: Pick<ThreadNode, "comments"> }>(
      (variables) => `node(id: ${variables.add("ID!", thread.id)}) { ... on PullRequestReviewThread {
        comments(first: 100, after: ${variables.add("String", after)}) { ${COMMENTS} } } }`,
    );
    nodes.push(...nodesOf(node.comments));
    after = nextCursor(node.comments);
  }
  return nodes.map(commentOf);
}

export async function readUnresolvedThreads(gh: Gh, pull: Address): Promise<Thread[]> {
  const threads: Thread[] = [];
  for (const node of await readList<ThreadNode>(gh, pull, "reviewThreads", THREAD)) {
    if (node.isResolved) continue;
    threads.push({
      path: node.path,
      line: node.line ?? node.originalLine,
      startLine: node.line === null ? node.originalStartLine : node.startLine,
      outdated: node.isOutdated,
      onRemovedLines: node.diffSide === "LEFT",
      comments: await commentsOf(gh, node),
    });
  }
  return threads;
}

export async function readChangeRequests(gh: Gh, pull: Address): Promise<Comment[]> {
  type Review = CommentNode & { state: string };
  const reviews = await readList<Review>(gh, pull, "latestOpinionatedReviews", `state ${COMMENT}`);
  return reviews.filter(({ state, body }) => state === "CHANGES_REQUESTED" && body.trim()).map(commentOf);
}

export async function readTopic(gh: Gh, { project, number }: Address): Promise<Topic> {
  const fields = `url title body comments(last: 100) { nodes { ${COMMENT} } }`;
  const { repository } = await gh.query<{ repository: { issueOrPullRequest: TopicNode | null } | null }>(
    (variables) => `${variables.repository(project)} { issueOrPullRequest(number: ${variables.add("Int!", number)}) {
      __typename ... on Issue { ${fields} } ... on PullRequest { ${fields} } } }`,
  );
  const node = repository?.issueOrPullRequest;
  if (!node) throw refusal("forgeProjectUnseen", { ...project });
  const { url, title, body } = node;
  const comments = nodesOf(node.comments).map(commentOf);
  return { kind: node.__typename === "Issue" ? "issue" : "pr", url, title, body, comments };
}
