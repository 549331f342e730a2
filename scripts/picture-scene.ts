// A morning's work on a small shop: the real agents, on the scripted model, in each state that the list can show.
import { join } from "node:path";
import { ScriptedModel } from "../src/apps/demo/model/server.ts";
import { SHOP } from "../src/apps/demo/story.ts";
import { until } from "../test/support/until.ts";
import { World } from "../test/support/world.ts";

const write = (path: string, lines: number, start = ""): string => {
  const rest = Array.from({ length: lines }, (_, n) => `export const part${n} = ${n};`);
  return `[[write ${path} ${start}${rest.join("\n")}]]`;
};

const CART = `export class Cart {
  #items = new Map();

  add(product, quantity = 1) {
    if (quantity < 1) throw new RangeError("Add at least one");
    this.#items.set(product, (this.#items.get(product) ?? 0) + quantity);
  }

  remove(product) {
    this.#items.delete(product);
  }
}
`;
const CHECK = `if [ -e src/tax.js ]; then echo "✓ price rounds to the cent"; echo "✗ tax on a mixed basket"
echo "  expected 1196, got 1195"; echo "  at test/tax.test.js:14"; echo "11 passed, 1 failed"; exit 1; fi`;
const SERVER = `require("http").createServer((_, reply) => reply.end()).listen(process.env.PORT, "127.0.0.1");
console.log("shop ready on port " + process.env.PORT + "\\nGET /cart 200 4 ms");`;

/** Each task, its agent, and what the model does. */
const TASKS: [prompt: string, agent: string, script: string][] = [
  ["Fix rounding of discounts", "codex", `${write("src/round.js", 6)} [[say Discounts round to the cent.]]`],
  ["Show prices in euros", "claude", "[[ask Daily or fixed rates?|Daily, from the ECB|Fixed in config]]"],
  [
    "Add sales tax by region",
    "grok",
    `${write("src/tax.js", 58)} ${write("test/tax.test.js", 31)} [[say Tax is per line.]]`,
  ],
  [
    "Add a shopping cart",
    "claude",
    `${write("src/cart.js", 48, CART)} ${write("src/routes/cart.js", 37)} ${write("test/cart.test.js", 52)}
     [[say The cart is in.

- \`Cart\` adds, removes and totals items, in cents
- \`/cart\` shows it, with quantities you can edit
- 9 new tests cover empty and mixed baskets]]`,
  ],
  ["Paginate the order history", "codex", `${write("src/orders.js", 41)} [[say Twenty orders to a page.]]`],
  ["Why is checkout slow?", "grok", "[[say One stock query per item.]]"],
  [
    "Move sessions to Redis",
    "claude",
    `[[todo Add the client|Port the store|Expire old keys|Update the tests|Write the docs]] [[done 3]] [[say Updating the session tests]] [[hold never]]`,
  ],
  [
    "Upgrade to Express 5",
    "codex",
    `[[todo Bump it|Fix the routes|Run the tests]] [[done 1]] [[say Rewriting wildcard routes]] [[hold never]]`,
  ],
];

export async function createScene(): Promise<World> {
  const scripts = new Map(TASKS.map(([prompt, , script]) => [prompt, script]));
  const model = await ScriptedModel.start({ improvise: (prompt) => scripts.get(prompt) ?? "", title: () => "" });
  const config = { agent: "claude", verify: "sh check.sh", run: "node server.cjs" };
  const world = new World(model, { files: { ...SHOP, "check.sh": CHECK, "server.cjs": SERVER }, config });
  const cwd = join(world.home, "corner-shop");
  world.git("clone", "--quiet", world.repo, cwd);
  const ids: string[] = [];
  for (const [prompt, agent, script] of TASKS) {
    const { id } = await world.json("new", "--agent", agent, prompt, { cwd });
    const isThere = script.includes("[[hold")
      ? async () => (await world.json("show", id)).progress?.done
      : () => world.wait(id);
    await until(isThere);
    ids.push(id);
  }
  await world.json("merge", ids[0] ?? "", { cwd });
  await world.json("run", ids[3] ?? "", { cwd });
  return world;
}
