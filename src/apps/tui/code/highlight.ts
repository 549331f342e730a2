import type { HLJSApi, LanguageFn } from "highlight.js";
import { appearance, type Style, theme } from "../theme.ts";
import type { Mark } from "./paint.ts";

const spread = <Value>(table: [Value, string][]): Map<string, Value> =>
  new Map(table.flatMap(([value, names]) => names.split(" ").map((name) => [name, value] as const)));

/** Extensions, file names and fence labels that differ from the name of their highlight.js grammar. */
const GRAMMARS = spread([
  ["bash", "sh zsh ksh bashrc zshrc"],
  ["c", "h"],
  ["clojure", "clj cljs edn"],
  ["cpp", "cc cxx hpp hh hxx c++"],
  ["csharp", "cs c#"],
  ["diff", "patch"],
  ["dockerfile", "docker containerfile"],
  ["elixir", "ex exs"],
  ["erlang", "erl"],
  ["fsharp", "fs"],
  ["go", "golang"],
  ["graphql", "gql"],
  ["haskell", "hs"],
  ["ini", "toml cfg"],
  ["javascript", "js jsx mjs cjs"],
  ["json", "jsonc json5 jsonl"],
  ["julia", "jl"],
  ["kotlin", "kt kts"],
  ["latex", "tex"],
  ["makefile", "mk make"],
  ["markdown", "md mdx"],
  ["objectivec", "m mm objc"],
  ["ocaml", "ml mli"],
  ["perl", "pl pm"],
  ["powershell", "ps1"],
  ["protobuf", "proto"],
  ["python", "py pyi"],
  ["ruby", "rb gemfile rakefile"],
  ["rust", "rs"],
  ["shell", "console"],
  ["typescript", "ts tsx mts cts"],
  ["xml", "html htm svg vue svelte plist"],
  ["yaml", "yml"],
]);

const STYLES = spread<Style>([
  [theme.special, "keyword selector-tag doctag template-tag name deletion"],
  [theme.good, "string regexp addition code link"],
  [theme.warning, "number literal symbol bullet attr attribute variable"],
  [theme.dim, "comment quote meta"],
  [theme.info, "title section selector-id selector-class"],
  [theme.accent, "type built_in"],
]);

const BLOCK_COMMENTS = /^(c|cpp|csharp|java|javascript|typescript|kotlin|php|rust|scala|swift)$/;
const IN_COMMENT = /^\n*( +\*( .*)?\n)* +\*\/|^\n*( +\*( .*)?(\n|$))+$/;

/** Grammars can take long on minified code, where colour helps nobody. */
const LONGEST_LINE = 1000;
/** A grammar loads after this delay, so that the frame that first needs it is painted before. */
const LOAD_DELAY_MS = 25;

let engine: HLJSApi | undefined;
const grammars = new Map<string, "loading" | "ready" | "unknown">();
let loaded = 0;
const listeners = new Set<() => void>();

/** Belongs in the key of any cache of highlighted lines. */
export const codeAppearance = (): string => `${appearance()} ${loaded}`;

/** Calls back when code that showed plain can be highlighted. Returns a function that stops it. */
export function onGrammarLoaded(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

async function load(name: string): Promise<void> {
  const grammar: { default: LanguageFn } | null = await import(`highlight.js/lib/languages/${name}`).catch(() => null);
  if (grammar) {
    engine ??= (await import("highlight.js/lib/core")).default;
    engine.registerLanguage(name, grammar.default);
    loaded++;
  }
  grammars.set(name, grammar ? "ready" : "unknown");
  if (grammar) for (const listener of listeners) listener();
}

export const languageOfPath = (path: string): string => /[^./]*$/.exec(path)?.[0] ?? "";

function marksOf(html: string): Mark[][] {
  const lines: Mark[][] = [[]];
  const open: (Style | undefined)[] = [];
  let at = 0;
  for (const [piece, scope] of html.matchAll(/<span class="(?:hljs-)?([^" ]*)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
    if (scope !== undefined) open.push(STYLES.get(scope) ?? (scope === "subst" ? undefined : open.at(-1)));
    else if (piece === "</span>") open.pop();
    else if (piece === "\n") {
      lines.push([]);
      at = 0;
    } else {
      const end = at + piece.replace(/&[^;]+;/g, "&").length;
      const style = open.at(-1);
      if (style) lines.at(-1)?.push({ start: at, end, style });
      at = end;
    }
  }
  return lines;
}

/** The syntax colours of each line. There are none until the grammar has loaded, which the first call starts. */
export function syntaxMarks(lines: readonly string[], language: string): Mark[][] {
  const label = language.toLowerCase();
  const name = GRAMMARS.get(label) ?? label;
  if (!grammars.has(name) && /^[a-z\d-]{1,20}$/.test(name)) {
    grammars.set(name, "loading");
    setTimeout(load, LOAD_DELAY_MS, name);
  }
  if (!engine || grammars.get(name) !== "ready") return [];
  const code = lines.map((line) => (line.length > LONGEST_LINE ? "" : line)).join("\n");
  // A hunk, or a line that is coloured by itself, often begins inside a block comment, whose words would be coloured as code.
  const opening = IN_COMMENT.test(code) && BLOCK_COMMENTS.test(name) ? "/*\n" : "";
  return marksOf(engine.highlight(opening + code, { language: name, ignoreIllegals: true }).value).slice(
    opening ? 1 : 0,
  );
}
