import { closeBrowser, newPage, PHONE, pair, press, sees } from "../../test/web/browser.ts";
import { msOf } from "../figures.ts";
import { largeSession, type Tour } from "./tour.ts";

/** The times include those of the program that drives the browser. */
export const browser: Tour = async (world, size, note) => {
  const id = await largeSession(world, size, "big");
  await using _browser = { [Symbol.asyncDispose]: closeBrowser };
  const page = await pair(world, await newPage(PHONE));
  const step = async (name: string, act: () => Promise<unknown>, shown: () => Promise<unknown>): Promise<void> =>
    note(name, await msOf(() => act().then(shown)));
  const tap = (name: string) => () => press(page, name);
  const button = (name: string) => () => page.getByRole("button", { name, exact: true }).first().waitFor();
  const goTo = (hash: string) => () => page.evaluate(`location.assign(${JSON.stringify(hash)})`);
  const card = () => page.locator(".card").first().waitFor();

  await step("load the list", () => page.reload(), card);
  await step("open a session", goTo(`#/s/${id}`), () => sees(page, `case-${size * 10 - 1}`));
  await page.getByLabel("Message load").fill("ask=1");
  await step("send", tap("Send"), button("Allow"));
  await step("allow", tap("Allow"), button("Review"));
  await step("open the review", tap("Review"), () => sees(page, "big line 1 of"));
  await step("ask to merge", tap("Merge"), () => page.getByRole("dialog").waitFor());
  const confirm = () => page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
  await step("merge", confirm, button("Undo the merge"));
  await step("go back to the list", goTo("#/"), card);
  await page.getByRole("link", { name: "New task" }).click();
  await page.getByLabel("Describe a task").fill("Small file=small");
  await step("start a task", tap("Start"), button("Review"));
};
