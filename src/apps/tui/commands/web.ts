import { formatTime } from "../../../i18n/labels.ts";
import { webCommandWords } from "../../../i18n/web/commands.ts";
import { printableLine } from "../../../model/text.ts";
import { qrLines } from "../../../platform/qr-lines.ts";
import type { App, Handler } from "../context.ts";
import { confirm, pick, tell } from "../dialogs/ask.ts";
import { widthOf, withLinks, wrap } from "../lines.ts";
import { beside } from "../pane.ts";
import { oneOf } from "./call.ts";

async function pair(app: App): Promise<void> {
  const say = webCommandWords();
  const { link } = app.fleet.home;
  await link.call("web.start", {});
  const { url, expiresAt, qr } = await link.call("web.pair", {});
  const notes = [say.scan(formatTime(expiresAt)), ...(url.startsWith("http://127.") ? ["", say.onlyHere] : [])];
  const code = qrLines(qr);
  const left = widthOf(code[0] ?? "") + 2;
  // The code comes first, since one that is cut off cannot be scanned.
  await tell(app, say.pairTitle, (width) => {
    const address = wrap(withLinks(printableLine(url)), width);
    const text = (room: number): string[] => notes.flatMap((note) => wrap(note, room));
    if (width - left < 24) return [...code, ...address, ...text(width)];
    return [...beside({ lines: code }, left, { lines: ["", ...text(width - left)] }).lines, ...address];
  });
}

async function revoke(app: App): Promise<string | undefined> {
  const say = webCommandWords();
  const { link } = app.fleet.home;
  const choices = (await link.call("web.devices", {})).map((device) => ({
    value: device,
    label: printableLine(device.name),
    description: device.connected ? say.connected : formatTime(device.lastSeenAt),
  }));
  if (choices.length === 0) return say.noDevices;
  const device = await pick(app, { title: say.devicesTitle, choices });
  if (!device || !(await confirm(app, { title: say.askRevoke(printableLine(device.name)) }))) return undefined;
  return say.revoked((await link.call("web.revoke", { device: device.id })).name);
}

export const web: Handler = async ({ app, args }) => {
  const wanted = oneOf(args, ["pair", "devices", "off"]);
  if (wanted === "off") return webCommandWords().off((await app.fleet.home.link.call("web.stop", {})).unpaired);
  return wanted === "devices" ? revoke(app) : void (await pair(app));
};
