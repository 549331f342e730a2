import type { Sight } from "../../test/support/terminal.ts";
import { EMPTY_INPUT, settle, timed } from "../gestures.ts";
import { largeSession, PARTS, QUESTION, smallSessions, type Tour, writeConversations } from "./tour.ts";

const ESCAPE = "\x1b[27u";
const all =
  (...sights: (string | RegExp)[]) =>
  (screen: string) =>
    sights.every((sight) => (typeof sight === "string" ? screen.includes(sight) : sight.test(screen)));

/** Each time runs from the last key to the frame that shows the outcome. */
export const app: Tour = async (world, size, note) => {
  const id = await largeSession(world, size, "big");
  await world.json("send", id, "Next");
  await world.wait(id);
  writeConversations(world, size);
  const terminal = await world.launch({ ready: false });
  note("list filled", (await terminal.sees(`${size} sessions`)) - terminal.startedAt);
  const press = async (name: string | null, keys: string, effect: Sight): Promise<void> => {
    // A request takes no key that may have been on its way before it showed.
    await settle(name === "allow" || name === "answer" ? 1 : 0.2);
    const ms = await timed(terminal, keys, effect);
    if (name) note(name, ms);
  };
  const command = async (text: string, effect: Sight): Promise<void> => {
    await press(null, text, text);
    await press(text, "\r", effect);
  };

  await press("complete a path", "@file19", "src/file19.js");
  await press(null, "\x15", EMPTY_INPUT);
  await command("/filter big", (screen) => !/s\d{4}/.test(screen) && screen.includes("big/f0.txt"));
  await press("open the review", "v", all("Review:", "big line 1 of"));
  await press(null, ESCAPE, (screen) => !screen.includes("Review:"));
  await press("open the log", "\r", all("case-", "Send a follow-up"));
  await command("/review other", "I have read it.");
  await command("/run", /localhost:\d+/);
  await command("/run stop", (screen) => !/localhost:\d+/.test(screen));
  await command("/agent other", "follow-up to other");
  await command("ask=1", "make 1");
  await press("allow", "y", all("Completed", "Send a follow-up"));
  await command("/login grok", "Grok: ready");
  await command("/until landed other", "Merged");
  await command("/digest", "with no changes");
  await press(null, ESCAPE, (screen) => !screen.includes("with no changes"));
  await press(null, ESCAPE, EMPTY_INPUT);

  await world.json("config", "set", "verify", "true");
  await smallSessions(world, "small");
  await command("/verify-all", /pass(es)? together/);
  await press(null, "/filter Part\r", "Filter: Part");
  await press(null, `/plan tasks=${PARTS}`, "tasks=");
  await press("/plan", "\r", "Part 1");
  await press("run the plan", "\r", new RegExp(`The parts.*${PARTS}/${PARTS}`));
  await command("/import", "Question 0");
  await press("import", "\r", all(`Question ${size * 5 - 1}`, "follow-up"));
  await press(null, ESCAPE, EMPTY_INPUT);

  await world.task(QUESTION, "--agent", "claude", "--title", "Choose");
  await press(null, "/filter Choose\r", all("Filter: Choose", "Which?"));
  await press(null, "\r", "❯ 1. A");
  await press("answer", "1", all("Completed", "Send a follow-up"));
  await command("/takeover", "Back in codiva");
};
