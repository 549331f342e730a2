import DOMPurify from "dompurify";
import { Marked } from "marked";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { printable } from "../../../model/text.ts";
import { Cell, useCell } from "../state.ts";

// The only two places where the page takes in HTML. Both make it from text, and then sanitise it.

/** Grammars can take long on minified code, where colour helps nobody. */
const LONGEST_COLOURED = 4000;

const escaped = (text: string): string => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

const highlighter = new Cell<typeof import("./grammars.ts").grammars | null>(null);

/** Null for an unknown language, and until the grammars have loaded, which the first call starts. */
function coloured(code: string, language: string): string | null {
  if (!language || code.length > LONGEST_COLOURED) return null;
  if (!highlighter.value) import("./grammars.ts").then(({ grammars }) => highlighter.set(grammars), console.error);
  return highlighter.value?.getLanguage(language) ? highlighter.value.highlight(code, { language }).value : null;
}

const markdown = new Marked({
  breaks: true,
  // HTML that an agent wrote shows as the text that it is.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    // A picture would tell its host that it was seen, and whatever its address holds.
    image: ({ href, text }) => `<a href="${escaped(href)}">${escaped(text || href)}</a>`,
    checkbox: ({ checked }) => `<span class="box">${checked ? "☑" : "☐"}</span> `,
    code: ({ text, lang }) => `<pre tabindex="0"><code>${coloured(text, lang ?? "") ?? escaped(text)}</code></pre>`,
  },
});

DOMPurify.setConfig({
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre span strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "class", "start", "align", "tabindex"],
  ADD_URI_SAFE_ATTR: ["start", "align", "tabindex"],
  ALLOWED_URI_REGEXP: /^https?:\/\//i,
});
DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.hasAttribute("href")) Object.assign(node, { target: "_blank", rel: "noopener noreferrer" });
});

export function Markdown({ text }: { text: string }): JSX.Element {
  const grammars = useCell(highlighter);
  const html = useMemo(() => DOMPurify.sanitize(markdown.parse(printable(text), { async: false })), [text, grammars]);
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}

/** A line is coloured by itself, so the middle of a block comment would pass for code. */
const COMMENT_MIDDLE = /^\s*\*(\s|\/|$)/;

const changes = CSS.highlights && new Highlight();
if (changes) CSS.highlights.set("changed", changes);

function rangeIn(element: HTMLElement, start: number, end: number): Range {
  const range = new Range();
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let at = 0, node = texts.nextNode(); node; at += (node as Text).length, node = texts.nextNode()) {
    if (start >= at) range.setStart(node, Math.min(start - at, (node as Text).length));
    if (end >= at) range.setEnd(node, Math.min(end - at, (node as Text).length));
  }
  return range;
}

const wordsOf = (line: string): string[] => line.match(/\w+|./gsu) ?? [];

/** Where `text` differs from `other`, in whole words; null if they share too little for that to help. */
function differenceOf(text: string, other: string): [start: number, end: number] | null {
  const [own, others] = [wordsOf(text), wordsOf(other)];
  const shorter = Math.min(own.length, others.length);
  let [head, tail] = [0, 0];
  while (head < shorter && own[head] === others[head]) head++;
  while (tail < shorter - head && own.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const [start, end] = [own.slice(0, head).join("").length, own.slice(0, own.length - tail).join("").length];
  return end - start < 0.7 * text.trim().length ? [start, end] : null;
}

/** A line of the file at `path`. `other` is the line that it replaces, or that replaces it. */
export function Code({ text, path, other }: { text: string; path: string; other?: string }): JSX.Element {
  const grammars = useCell(highlighter);
  const element = useRef<HTMLElement>(null);
  const html = useMemo(() => {
    const language = /[^./]*$/.exec(path)?.[0] ?? "";
    const isComment = COMMENT_MIDDLE.test(text) && coloured("/* */", language)?.includes("hljs-comment");
    const spans = isComment ? `<span class="hljs-comment">${escaped(text)}</span>` : coloured(text, language);
    return spans?.includes("<") ? DOMPurify.sanitize(`<span>${spans}</span>`) : null;
  }, [text, path, grammars]);
  useLayoutEffect(() => {
    const difference = other === undefined ? null : differenceOf(text, other);
    if (!difference || !element.current) return;
    const range = rangeIn(element.current, ...difference);
    changes?.add(range);
    return () => changes?.delete(range);
  }, [text, other, html]);
  return html ? <code ref={element} dangerouslySetInnerHTML={{ __html: html }} /> : <code ref={element}>{text}</code>;
}
