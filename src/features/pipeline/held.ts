// What a person should see before it lands.
import { basename } from "node:path";
import { notice } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { parseJson } from "../../model/text.ts";
import { type GitPlace, tryGit } from "../../platform/git/runner.ts";
import { treeChanges } from "../../platform/git/tree-changes.ts";
import { naming } from "../landing/stop.ts";
import { definitionOf, type Read, scriptsIn } from "./verify-files.ts";

/** Case is ignored, since a file system may ignore it too. */
const CONFIGURATION = {
  heldCodivaConfig: /(^|\/)\.codiva(\/|$)/i,
  heldAgentConfig:
    /(^|\/)(\.(claude|codex|grok|gemini|cursor|opencode|agents)(\/|$)|(\.mcp\.json|opencode\.jsonc?|\.cursorrules|(AGENTS|CLAUDE|GEMINI|GROK)(\.\w+)?\.md|copilot-instructions\.md)$)/i,
  heldCiConfig:
    /^((\.github\/(workflows|actions)|\.(gitea|forgejo)\/workflows|\.gitlab\/ci|\.(ci|circleci|buildkite|woodpecker|husky|githooks))(\/|$)|(\.(gitlab-ci|travis|drone|cirrus|woodpecker|pre-commit-config)|\.?(appveyor|lefthook)|(azure|bitbucket)-pipelines|cloudbuild)\.ya?ml$|Jenkinsfile$)/i,
} as const;

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|e2e)\/|(^|\/)test_[^/]+$|[._-](test|spec)s?\.\w+$|[a-z](Test|Tests|Spec)\.\w+$|(^|\/)tests?\.\w+$/;

const reader =
  (store: GitPlace, commit: string): Read =>
  async (path) => {
    const { code, stdout } = await tryGit(store, ["cat-file", "blob", `${commit}:${path}`]);
    return code === 0 ? stdout.toString() : null;
  };

/** A test runner's settings say which tests run. */
const RUNNER_SETTINGS =
  /(^|\/)((jest|vitest|ava|playwright|cypress)\.(config|workspace)\.\w+|karma\.conf\.\w+|\.mocharc\.\w+|\.?pytest\.(ini|toml)|phpunit\.xml(\.dist)?|\.rspec|nextest\.toml)$/;

/** The part of a file with many uses that says what `verify` runs. */
function partForTests(path: string, text: string | null, packageScripts: Set<string>): unknown {
  if (basename(path) !== "package.json")
    return text
      ?.match(/^\[(tool[.:]pytest|test\]).*(\r?\n(?!\[).*)*/gm)
      ?.join("")
      .trim();
  const { jest, mocha, ava } = parseJson<Record<string, unknown>>(text ?? "") ?? {};
  return [jest, mocha, ava, ...[...packageScripts].map((name) => scriptsIn(text)[name])];
}

async function redefinedVerify(command: string, paths: string[], before: Read, after: Read): Promise<string[]> {
  const { files, packageScripts } = await definitionOf(command, before);
  const redefined = paths.filter((path) => files.has(path) || RUNNER_SETTINGS.test(path));
  for (const path of paths.filter((each) => /(^|\/)(package\.json|(pyproject|bunfig)\.toml|setup\.cfg)$/.test(each))) {
    const [old, now] = [await before(path), await after(path)].map((text) => partForTests(path, text, packageScripts));
    if (!Bun.deepEquals(old, now)) redefined.push(path);
  }
  return redefined;
}

/** Why the change from `base` to `commit` must not land by itself, or null. Several reasons follow one another. */
export async function whyHeld(
  store: GitPlace,
  { base, commit }: { base: string; commit: string },
  verify: string | undefined,
): Promise<Notice | null> {
  const changes = await treeChanges(store, base, commit, ["-M"]);
  const paths = changes.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : path));
  // A test that is renamed to what is no test has gone as well.
  const deletedTests = changes.flatMap(({ status, path, oldPath }) => {
    const gone = status === "D" ? path : TEST_FILE.test(path) ? null : oldPath;
    return gone && TEST_FILE.test(gone) ? gone : [];
  });
  const found = [
    ["heldVerify", verify ? await redefinedVerify(verify, paths, reader(store, base), reader(store, commit)) : []],
    ...(Object.keys(CONFIGURATION) as (keyof typeof CONFIGURATION)[]).map(
      (code) => [code, paths.filter((path) => CONFIGURATION[code].test(path))] as const,
    ),
    ["heldDeletedTests", deletedTests],
  ] as const;
  return found
    .filter(([, files]) => files.length > 0)
    .map(([code, files]) => notice(code, naming([...files])))
    .reduceRight<Notice | null>((cause, reason) => (cause ? { ...reason, cause } : reason), null);
}
