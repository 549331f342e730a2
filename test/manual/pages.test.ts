import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { COMMAND_NAMES, optionsOf } from "../../src/apps/cli/table.ts";
import { OLDEST_GIT } from "../../src/platform/git/version.ts";
import { PROJECT } from "../support/world.ts";
import { blocksOf, readPage } from "./page.ts";

const pages = ["", "docs/"].flatMap((folder) =>
  readdirSync(`${PROJECT}/${folder}`).flatMap((name) => (name.endsWith(".md") ? folder + name : [])),
);

test("every link in the manual leads to a file, and to a heading that it has", async () => {
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} -]/gu, "")
      .replaceAll(" ", "-");
  const broken: string[] = [];
  for (const page of pages)
    for (const [, target] of readPage(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)) {
      const url = new URL(target, Bun.pathToFileURL(`${PROJECT}/${page}`));
      const file = Bun.file(Bun.fileURLToPath(url));
      const anchors = async () => [...(await file.text()).matchAll(/^#+ (.+)/gm)].map(([, text]) => anchorOf(text));
      const isThere = (await file.exists()) && (!url.hash || (await anchors()).includes(url.hash.slice(1)));
      if (!isThere) broken.push(`${page}: ${target}`);
    }
  expect(broken).toEqual([]);
});

test("every command in the manual exists, with the options that it is given there", () => {
  const longestFirst = COMMAND_NAMES.toSorted((one, other) => other.length - one.length);
  const wrong: string[] = [];
  for (const page of pages) {
    const text = readPage(page);
    const code = [...blocksOf(text, "sh"), ...text.replace(/^```[\s\S]*?^```+$/gm, "").match(/`[^`]+`/g)].join("\n");
    for (const [, words] of code.matchAll(/(?:^|`|[&(] ?)codiva ([a-z][^`#|&)\n]*)/gm)) {
      const name = longestFirst.find((one) => `${words} `.startsWith(`${one} `));
      const options = [...words.replace(/(["']).*?\1/g, "").matchAll(/ --([a-z-]+)/g)].map(([, option]) => option);
      if (!name || options.some((option) => !optionsOf(name).includes(option))) wrong.push(`${page}: codiva ${words}`);
    }
  }
  expect(wrong).toEqual([]);
});

test.each(["README.md", "README.ja.md"])("%s names the oldest git that codiva takes", (page) => {
  expect(/git (\d+\.\d+)/.exec(readPage(page))?.[1]).toBe(OLDEST_GIT);
});

test("the Japanese README has the same commands", () => {
  const commandsOf = (page: string) => blocksOf(readPage(page), "sh").map((block) => block.replace(/ +#.*/g, ""));
  expect(commandsOf("README.ja.md")).toEqual(commandsOf("README.md"));
});
