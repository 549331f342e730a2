// Draws docs/app.svg from the cells of a terminal on which the real app runs: scripts/bun scripts/picture.ts
import { join } from "node:path";
import { PROJECT } from "../test/support/world.ts";
import { createScene } from "./picture-scene.ts";
import { PALETTES, svgOf } from "./terminal-svg.ts";

await using world = await createScene();
const cwd = join(world.home, "corner-shop");
// The first start in a repository suggests /init.
const first = await world.launch({ cwd });
await first.sees("/init");
await first.kill();
const app = await world.launch({ cwd, cols: 124, rows: 43 });
// The headless terminal has no colours of its own to report, so say that it is a dark one.
app.type("\x1b[?997;1n");
await app.sees("Add a shopping cart");
app.click("Add a shopping cart");
for (const text of ["9 new tests", "GET /cart", "new RangeError"]) await app.sees(text);
// The colours of the code come a moment after the code.
await app.sees(() => {
  const { x, y } = app.find("export class Cart");
  return app.emulator.buffer.active.getLine(y)?.getCell(x)?.isFgDefault() === false;
});
const title = "codiva's list of sessions, with a preview of one that is ready to land";
await Bun.write(join(PROJECT, "docs/app.svg"), svgOf(app.emulator, PALETTES.dark, title));
await app.kill("SIGTERM");
