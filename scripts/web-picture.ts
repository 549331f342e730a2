// Draws docs/web.png from the web app in Chromium: scripts/bun scripts/web-picture.ts
import { join } from "node:path";
import { PROJECT } from "../test/support/world.ts";
import { closeBrowser, newPage, PHONE, pair, press, sees } from "../test/web/browser.ts";
import { createScene } from "./picture-scene.ts";

await using world = await createScene();
const page = await pair(world, await newPage({ ...PHONE, deviceScaleFactor: 2 }));
const screens: string[] = [];
const capture = async (): Promise<number> =>
  screens.push((await page.screenshot({ animations: "disabled" })).toString("base64"));
const open = async (title: string): Promise<void> => {
  await page.evaluate(() => location.assign("#/"));
  await page.getByRole("link", { name: title }).click();
};

await sees(page, "Add a shopping cart");
await capture();

await open("Show prices in euros");
await page.getByRole("radio").first().check();
await page.getByRole("button", { name: "Answer" }).click({ trial: true });
await capture();

await page.emulateMedia({ colorScheme: "dark" });
await open("Add a shopping cart");
await sees(page, "9 new tests");
await capture();

await open("Paginate the order history");
await press(page, "Review");
await press(page, "Comment on added line 4");
await page.getByLabel("What should the agent change?").fill("Give this a name that says what it is.");
await press(page, "Save");
await page.locator("article.comment").waitFor();
await page.locator(".hljs-keyword").first().waitFor();
await capture();

const sheet = await newPage({ viewport: { width: 4 * 412 + 20, height: 844 + 42 } });
const style = "width: 390px; border: 1px solid #8886; border-radius: 24px";
await sheet.setContent(
  `<body style="display: flex; gap: 20px; margin: 20px">${screens.map((png) => `<img style="${style}" src="data:image/png;base64,${png}">`).join("")}`,
);
await sheet.screenshot({ path: join(PROJECT, "docs/web.png"), omitBackground: true });
await closeBrowser();
