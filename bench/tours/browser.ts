import { closeBrowser, newPage, PHONE, pair, press, sees } from "../../test/web/browser.ts";
import { msOf } from "../figures.ts";
import { largeSession, QUESTION, runningPlan, type Tour } from "./tour.ts";

/** The times include those of the program that drives the browser. */
export const browser: Tour = async (world, size, note) => {
  const id = await largeSession(world, size, "big");
  await world.json("config", "set", "reviewer", "other");
  await using _browser = { [Symbol.asyncDispose]: closeBrowser };
  const page = await pair(world, await newPage(PHONE));
  const step = async (name: string, act: () => Promise<unknown>, shown: () => Promise<unknown>): Promise<void> =>
    note(name, await msOf(() => act().then(shown)));
  const tap = (name: string) => () => press(page, name);
  const button = (name: string) => () => page.getByRole("button", { name, exact: true }).first().waitFor();
  const goTo = (hash: string) => () => page.evaluate(`location.assign(${JSON.stringify(hash)})`);
  const confirm = (name: string) => () => page.getByRole("dialog").getByRole("button", { name }).click();
  const card = () => page.locator(".card").first().waitFor();

  await step("load the list", () => page.reload(), card);
  await step("open a session", goTo(`#/s/${id}`), () => sees(page, `case-${size * 10 - 1}`));
  await page.getByLabel("Message load").fill("ask=1");
  await step("send", tap("Send"), button("Allow"));
  await step("allow", tap("Allow"), button("Review"));
  await press(page, "More actions");
  await step("ask for a reviewer", tap("Ask another agent to review"), () => sees(page, /: I have read it\./));
  await step("open the review", tap("Review"), () => sees(page, "big line 1 of"));
  await step("ask to merge", tap("Merge"), () => page.getByRole("dialog").waitFor());
  await step("merge", confirm("Merge"), button("Undo the merge"));
  await step("go back to the list", goTo("#/"), card);
  await page.getByRole("link", { name: "New task" }).click();
  await page.getByLabel("Describe a task").fill("Small file=small");
  await step("start a task", tap("Start"), button("Review"));

  await goTo(`#/s/${(await world.task(QUESTION, "--agent", "claude")).id}`)();
  await page.getByRole("radio", { name: "B" }).check();
  // A request that has just appeared takes no tap.
  await page.getByRole("button", { name: "Answer", exact: true, disabled: false }).waitFor();
  await step("answer", tap("Answer"), () => page.getByRole("status").getByText("Completed").waitFor());

  const planIs = (state: string) => () => page.locator(".plan-head").getByText(state).waitFor();
  await step("open a plan", goTo(`#/s/${await runningPlan(world, "kept")}/plan`), button("Stop all"));
  await step("stop a plan", tap("Stop all"), button("Resume all"));
  await step("resume a plan", tap("Resume all"), button("Merge all"));
  await press(page, "Merge all");
  await step("merge a plan", confirm("Merge all"), planIs("Landed"));
  await goTo(`#/s/${await runningPlan(world, "dropped")}/plan`)();
  await planIs("Running")();
  await press(page, "Discard all");
  await step("discard a plan", confirm("Discard all"), planIs("Discarded"));
};
