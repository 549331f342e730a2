import { language } from "../../i18n/language.ts";
import type { Toned } from "../../view/text.ts";

export type Style = (text: string) => string;
export type Scheme = "dark" | "light";

const RESET = "\x1b[0m";
const hasColour = !process.env.NO_COLOR;
let scheme: Scheme | null = null;

/** Until the terminal has told its background, only its own 16 colours are used, which suit any. */
export function setScheme(value: Scheme): void {
  scheme = value;
}

/** Changes with the language and the colour scheme, so it belongs in the key of any cache of drawn lines. */
export const appearance = (): string => `${language()} ${scheme}`;

/** Whether the styles that tint a background really do. */
export const hasTints = (): boolean => hasColour && scheme !== null;

function attribute(on: number | string, off: number): Style {
  const [open, close] = [`\x1b[${on}m`, `\x1b[${off}m`];
  // A nested style's end must not end this one.
  const reopen = (text: string): string => text.replaceAll(close, close + open).replaceAll(RESET, RESET + open);
  return (text) => (text ? open + (text.includes("\x1b") ? reopen(text) : text) + close : "");
}

const plain: Style = (text) => text;

/** On a light terminal, a colour of the 256 takes the place of a style that is too pale there. */
function darkerOnLight(usual: Style, onLight: number): Style {
  const darker = attribute(`38;5;${onLight}`, 39);
  return hasColour ? (text) => (scheme === "light" ? darker : usual)(text) : usual;
}

const colour = (basic: number): Style => (hasColour ? attribute(basic, 39) : plain);

/** A colour of the 256, and a softer one as `r;g;b` for a terminal that has those. */
type Shade = [indexed: number, exact: string];

function tint(dark: Shade, light: Shade, otherwise: Style): Style {
  const isExact = /^(truecolor|24bit)$/.test(process.env.COLORTERM ?? "");
  const background = ([indexed, exact]: Shade): Style => attribute(isExact ? `48;2;${exact}` : `48;5;${indexed}`, 49);
  const tints = { dark: background(dark), light: background(light) };
  return (text) => (hasColour && scheme ? tints[scheme] : otherwise)(text);
}

const inverse = attribute(7, 27);
const green = darkerOnLight(colour(32), 28);
const red = colour(31);

/** Colour never carries a meaning alone: pair it with a word or a sign. */
export const theme = {
  plain,
  bold: attribute(1, 22),
  dim: darkerOnLight(attribute(2, 22), 242),
  italic: attribute(3, 23),
  underline: attribute(4, 24),
  strike: attribute(9, 29),
  inverse,
  accent: darkerOnLight(colour(36), 30),
  good: green,
  warning: darkerOnLight(colour(33), 130),
  bad: red,
  info: colour(34),
  special: colour(35),
  /** The background of the line under the cursor. Draw a pointer too. */
  selected: tint([236, "48;52;60"], [254, "226;230;236"], plain),
  addedLine: tint([22, "18;46;28"], [194, "230;255;236"], green),
  removedLine: tint([52, "58;24;28"], [224, "255;235;233"], red),
  addedWord: tint([28, "30;92;50"], [157, "172;242;189"], inverse),
  removedWord: tint([88, "116;40;46"], [217, "255;193;192"], inverse),
} satisfies Record<string, Style>;

/** For each agent, a colour of the 256 for a dark terminal and one for a light one. */
const AGENT_SHADES: Record<string, [dark: number, light: number]> = {
  claude: [209, 166],
  codex: [79, 29],
  grok: [183, 91],
  gemini: [75, 26],
  opencode: [186, 100],
};
const OTHER_SHADES: [number, number][] = [
  [211, 161],
  [116, 31],
  [180, 94],
  [147, 61],
];

/** An agent that is not built in gets its colour from its name, so that it is the same on every run. */
export function agentColour(agent: string): Style {
  const hash = [...agent].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
  const known = Object.hasOwn(AGENT_SHADES, agent) ? AGENT_SHADES[agent] : undefined;
  const shades = known ?? OTHER_SHADES[hash % OTHER_SHADES.length];
  // The darker shade can be read on either background.
  return hasColour ? attribute(`38;5;${shades?.[scheme === "dark" ? 0 : 1]}`, 39) : plain;
}

export const styled = ({ text, tone }: Toned): string => theme[tone](text);

/** Makes `label` open `url` on a click, if that is a plain http or https address. */
export const link = (url: string, label: string): string =>
  /^https?:\/\/[!-~]+$/i.test(url) ? `\x1b]8;;${url}\x07${label}\x1b]8;;\x07` : label;
