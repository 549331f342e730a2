import { Markdown, type MarkdownTheme } from "@earendil-works/pi-tui/dist/components/markdown.js";
import { printable } from "../../session/text.ts";
import { codeAppearance, syntaxMarks } from "../code/highlight.ts";
import { linkMarks, type Mark, paintLine } from "../code/paint.ts";
import { withLinks, wrap } from "../lines.ts";
import { Lru } from "../scroll/lru.ts";
import { plain, theme } from "../theme.ts";

/** Stands for a code fence. Its line is dropped, so that a block that spans two entries shows as one. */
const FENCE = "\0";

/** Laying out quotes and lists within each other takes minutes at a depth of some hundreds, so those show plain. */
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){13}/m;

const settled = new Lru<string, Mark[][]>(8);

/** While code streams, only its last line is new: those before are highlighted again only when one is added. */
function highlightCode(code: string, label = ""): string[] {
  const language = /^[^\s,:{]*/.exec(label)?.[0] ?? "";
  const lines = code.split("\n");
  const whole = lines.slice(0, -1);
  const key = `${codeAppearance()} ${language}\n${whole.join("\n")}`;
  const marks = settled.get(key) ?? settled.set(key, syntaxMarks(whole, language));
  const last = syntaxMarks(lines.slice(-1), language)[0];
  return lines.map((line, index) =>
    paintLine(line, [...((index < whole.length ? marks[index] : last) ?? []), ...linkMarks(line)]),
  );
}

const MARKDOWN_THEME: MarkdownTheme = {
  heading: theme.accent,
  link: theme.info,
  linkUrl: theme.dim,
  code: (text) => theme.warning(withLinks(text)),
  codeBlock: plain,
  codeBlockBorder: () => FENCE,
  quote: theme.dim,
  quoteBorder: theme.dim,
  hr: theme.dim,
  listBullet: theme.accent,
  bold: theme.bold,
  italic: theme.italic,
  strikethrough: theme.strike,
  underline: theme.underline,
  highlightCode,
  resolveLink: (href) => (/^https?:\/\//i.test(href) ? URL.parse(href)?.href : undefined),
  // A link's text may pose as another address.
  showLinkUrls: true,
};

/** Draws a message that may still be growing. The blocks that have not changed are not laid out again. */
export class MarkdownText {
  readonly #markdown: Markdown;
  #appearance = codeAppearance();

  constructor(isThought = false) {
    const style = isThought ? { color: theme.dim, italic: true } : undefined;
    this.#markdown = new Markdown("", 0, 0, MARKDOWN_THEME, style, {
      renderLatex: false,
      preserveOrderedListMarkers: true,
    });
  }

  lines(text: string, width: number): string[] {
    const safe = printable(text);
    if (DEEP_NESTING.test(safe)) return wrap(withLinks(safe), width);
    if (this.#appearance !== codeAppearance()) this.#markdown.invalidate();
    this.#appearance = codeAppearance();
    this.#markdown.setText(safe);
    return this.#markdown.render(width).flatMap((line) => {
      if (!line.includes(FENCE)) return line.trimEnd();
      const rest = line.replaceAll(FENCE, "").trimEnd();
      return /[^\s│]/.test(Bun.stripANSI(rest)) ? rest : [];
    });
  }
}

export const markdownLines = (text: string, width: number): string[] => new MarkdownText().lines(text, width);

/** The first message takes the parser twenty times as long as the next. This spends that time before a log opens. */
export function warmUp(): void {
  markdownLines("# a\n\n**b** *c* `d` https://example.com\n\n- e\n\n1. f\n\n```\ng\n```\n", 80);
}
