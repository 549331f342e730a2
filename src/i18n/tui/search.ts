import { catalogue } from "../language.ts";

export const searchWords = catalogue(
  {
    placeholder: "Type the text to find, then Enter",
    searching: "Searching…",
    none: "No more matches",
  },
  {
    placeholder: "検索する文字を入力して Enter",
    searching: "検索中…",
    none: "これ以上見つかりません",
  },
);
