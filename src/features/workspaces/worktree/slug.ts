const LENGTH = 40;

/** A few readable words of a title in any script, fit for a branch and a folder. */
export async function slugOf(title: string): Promise<string> {
  const start = title.slice(0, 400);
  const ascii = /^\p{ASCII}*$/u.test(start) ? start : await transliterate(start);
  const words =
    ascii
      .toLowerCase()
      .replaceAll("'", "")
      .match(/[a-z0-9]+/g) ?? [];
  const joined = words.join("-");
  if (joined.length <= LENGTH) return joined || "task";
  const cut = joined.lastIndexOf("-", LENGTH);
  return joined.slice(0, cut > LENGTH / 2 ? cut : LENGTH).replace(/-$/, "");
}

/** Kanji would get Chinese readings, and hiragana without them say little, so the other words stand for the text. */
function withoutKanji(text: string): string {
  if (!/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)) return text;
  const hasOtherWords = /[\p{sc=Katakana}ー\p{sc=Latin}]{2}/u.test(text);
  return hasOtherWords || /\p{sc=Han}/u.test(text) ? text.replace(/[\p{sc=Han}\p{sc=Hiragana}]+/gu, " ") : text;
}

async function transliterate(text: string): Promise<string> {
  const { default: anyAscii } = await import("any-ascii");
  // Japanese, Chinese and Thai put no spaces between words.
  const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(withoutKanji(text))];
  return words.map(({ segment }) => anyAscii(segment)).join(" ");
}

/** Two refs cannot both exist where one is a folder of the other, nor, on some disks, differ only in case. */
export function clashes(branch: string, other: string): boolean {
  const [one, two] = [`${branch}/`.toLowerCase(), `${other}/`.toLowerCase()];
  return one.startsWith(two) || two.startsWith(one);
}

/** `wanted`, or that with the first number that makes it free. */
export function freeBranch(wanted: string, taken: Iterable<string>): string {
  const start = wanted.toLowerCase();
  const near = [...taken].filter((name) => name.toLowerCase().startsWith(start));
  let branch = wanted;
  for (let number = 2; near.some((name) => clashes(branch, name)); number++) branch = `${wanted}-${number}`;
  return branch;
}
