import { catalogue } from "./language.ts";

export const demoText = catalogue(
  {
    scripted: "This demo runs the real Claude Code on a scripted model, in a scratch repository: no account, no cost.",
    cleaned: "The demo is over, and its repository and home are deleted. Run codiva in a repository of your own.",
    failed: (reason: string) => `The demo failed: ${reason}`,
    started: "Three tasks start at once, each in its own worktree and branch.",
    asks: "Two are done, and one has a question.",
    review: "Look at a diff before it lands.",
    land: "Merge all three into main.",

    cartTask: "Add a shopping cart",
    cartPlan: ["Write the cart", "Test it", "Document it"],
    cartStart: "I will add a small cart that totals its items, then test and document it.",
    cartDone:
      "The cart is ready:\n\n- `src/cart.js` adds items and totals them\n- `test/cart.test.js` covers the total\n\nLook at it with **/diff**, and land it with **/merge**.",
    roundingTask: "Fix the rounding of discounts",
    roundingPlan: ["Find the cause", "Fix it"],
    roundingCause: "`discount()` rounds down, so 15% of 999 cents comes out as 149 instead of 150.",
    roundingDone: "Discounts now round to the nearest cent. It is a one-line change in `src/price.js`.",
    currencyTask: "Show prices in a currency",
    currencyPlan: ["Choose a style", "Write the formatter"],
    currencyQuestion: "How should a price look?",
    currencyOptions: ["With a symbol::$9.99", "With a code::USD 9.99"],
    currencyDone:
      "`formatPrice()` in `src/format.js` can show both styles. Your choice is in the log above; a scripted model cannot act on it.",
    notePlan: ["Read the request", "Write it down"],
    noteStart:
      "I am a scripted model, so I cannot really do this. I will write it down instead, which gives you a change to review.",
    noteDone: (file: string) => `Your request is in \`${file}\`. Try **/diff**, **/merge** or **/discard**.`,
  },
  {
    scripted:
      "このデモは、台本どおりに答えるモデルで本物の Claude Code を一時リポジトリ上で動かします。アカウントも費用も不要です。",
    cleaned: "デモを終了し、一時リポジトリとホームを削除しました。ご自分のリポジトリで codiva を実行してください。",
    failed: (reason) => `デモに失敗しました: ${reason}`,
    started: "3 つのタスクが、それぞれのワークツリーとブランチで同時に始まります。",
    asks: "2 つは完了し、1 つは質問しています。",
    review: "マージの前に差分を確認します。",
    land: "3 つとも main にマージします。",

    cartTask: "ショッピングカートを追加",
    cartPlan: ["カートを書く", "テストする", "説明を書く"],
    cartStart: "商品の合計を出す小さなカートを追加し、テストと説明を書きます。",
    cartDone:
      "カートができました。\n\n- `src/cart.js` は商品の追加と合計\n- `test/cart.test.js` は合計のテスト\n\n**/diff** で確認し、**/merge** で取り込めます。",
    roundingTask: "割引の丸めを修正",
    roundingPlan: ["原因を探す", "修正する"],
    roundingCause: "`discount()` は切り捨てているため、999 セントの 15% が 150 ではなく 149 になります。",
    roundingDone: "割引額を四捨五入するようにしました。`src/price.js` の 1 行の変更です。",
    currencyTask: "価格に通貨を表示",
    currencyPlan: ["表記を選ぶ", "整形関数を書く"],
    currencyQuestion: "価格はどの表記にしますか？",
    currencyOptions: ["記号つき::$9.99", "コードつき::USD 9.99"],
    currencyDone:
      "`src/format.js` の `formatPrice()` はどちらの表記も出せます。選択は上のログにありますが、台本のモデルはそれを反映できません。",
    notePlan: ["依頼を読む", "書き留める"],
    noteStart:
      "台本どおりに答えるモデルなので、実際の作業はできません。代わりに依頼を書き留め、レビューできる変更を作ります。",
    noteDone: (file) => `依頼を \`${file}\` に書きました。**/diff**、**/merge**、**/discard** を試してください。`,
  },
);
