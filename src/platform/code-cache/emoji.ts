import type { BunPlugin } from "bun";

/**
 * To measure the prompt's arrow, pi-tui compiles a pattern of all emoji, which takes a fifth of the app's start and 8 MB.
 * An emoji of one code unit is a wide character too, so its width comes out the same without that pattern.
 */
export const shortEmojiAreWide: BunPlugin = {
  name: "emoji",
  setup(builder) {
    builder.onLoad({ filter: /pi-tui\/dist\/utils\.js$/ }, async ({ path }) => ({
      contents: (await Bun.file(path).text()).replace("rgiEmojiRegex.test(segment)", "segment.length > 1 && $&"),
    }));
  },
};
