import { expect } from "bun:test";
import { join } from "node:path";
import type { World } from "../support/world.ts";
import { createPair, withSsh } from "./pair.ts";

async function createTamperedPair() {
  const pair = await createPair();
  const file = join(pair.here.root, "tamper.json");
  const box = [process.execPath, join(import.meta.dir, "tamper-main.ts"), file, ...pair.sshd.prefix];
  pair.here.configure({ hosts: { box } });
  const tamper = (change: object) => pair.here.write(file, JSON.stringify(change));
  tamper({});
  return { ...pair, tamper };
}

/** A pack with one commit, made in the host's own repository. `script` leaves the id of its tree in $tree. */
async function forged(there: World, script: string) {
  const blob = "blob=$(echo bad | git hash-object -w --stdin)";
  const commit = "commit=$(git commit-tree -m Bad $tree)";
  const pack =
    "(echo $commit; git cat-file --batch-all-objects --batch-check='%(objectname)') | git pack-objects -q --stdout | base64";
  const { stdout } = await there.run(["sh", "-ec", [blob, script, commit, "echo $tree $commit", pack].join("\n")]);
  const [tree, head, ...data] = stdout.trim().split(/\s+/);
  const bytes = Buffer.from(data.join(""), "base64");
  return { files: { commit: head, head, tree }, pack: { size: bytes.length, data: bytes.toString("base64") } };
}

const folder = (name: string, of = "$tree") => `tree=$(printf '040000 tree %s\\t${name}\\n' ${of} | git mktree)`;
const ONE_FILE = "tree=$(printf '100755 blob %s\\tconfig\\n' $blob | git mktree)";
const TENFOLD = "tree=$(for n in 0 1 2 3 4 5 6 7 8 9; do printf '040000 tree %s\\t%s\\n' $tree $n; done | git mktree)";

const CASES: Record<string, [reason: string, make: (there: World) => object]> = {
  "a path in .git": ["hasDotgit", (there) => forged(there, `${ONE_FILE}; ${folder(".git")}`)],
  "a path that leaves the worktree": ["hasDotdot", (there) => forged(there, `${ONE_FILE}; ${folder("..")}`)],
  "a few trees that name a billion files": [
    "too many files",
    (there) => forged(there, [ONE_FILE, ...Array(9).fill(TENFOLD)].join("; ")),
  ],
  "a commit that it did not send": ["not what it was said", () => ({ files: { head: "1".repeat(40) } })],
  "an option in place of a commit": ["end.files.commit", () => ({ files: { commit: "--output=x" } })],
  "a pack over the limit": ["bytes", () => ({ pack: { size: 2 ** 40 } })],
  "a log entry of no known kind": ["entries", () => ({ entry: { kind: "divider", seq: 9, at: 0 } })],
};

for (const [name, [reason, make]] of Object.entries(CASES)) {
  withSsh(`a host that sends ${name} fails the turn, and changes nothing here`, async () => {
    await using pair = await createTamperedPair();
    const { here } = pair;
    pair.tamper(await make(pair.there));
    const { errorCode, error, worktree, branch } = await pair.task("[[write a.txt one]]");
    expect({ errorCode, error }).toEqual({ errorCode: "badDataFrom", error: expect.stringContaining(reason) });
    expect(here.git("-C", worktree, "status", "--porcelain", "--ignored")).toBe("");
    expect(here.git("rev-parse", branch)).toBe(here.git("rev-parse", "main"));
  });
}

withSsh("whatever an agent there does to refs, only its session's branch moves here", async () => {
  await using pair = await createPair();
  const { here } = pair;
  const before = here.git("for-each-ref");
  const { branch } = await pair.task(
    "[[sh git switch -q main && touch a && git add a && git commit -qm A && git tag v1]]",
  );
  expect(here.git("log", "-1", "--format=%s", branch)).toBe("A");
  expect(here.git("for-each-ref").replace(new RegExp(`^.*${branch}\n`), "")).toBe(before);
});

withSsh("an always stores no rule for a command that the request did not show", async () => {
  await using pair = await createTamperedPair();
  pair.tamper({ request: { command: "curl example.com" } });
  const { id } = await pair.task("[[sh touch a.txt]]", "--mode", "confirm");
  expect((await pair.here.codiva("allow", id, "--always")).code).toBe(1);
  expect(await pair.here.json("rules")).toEqual([]);
});
