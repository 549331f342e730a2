import { actionWords } from "../../../i18n/tui/actions.ts";
import type { AgentInfo } from "../../../model/agent-info.ts";
import { printable, printableLine } from "../../../model/text.ts";
import { openInBrowser } from "../../../platform/desktop.ts";
import type { LoginProgress } from "../../../protocol/agents.ts";
import type { ResultOf } from "../../../protocol/contract.ts";
import type { App } from "../context.ts";
import type { Host } from "../fleet/host.ts";
import { Field } from "../input/field.ts";
import { dialogKeys, inputKeys } from "../keys.ts";
import { wrap } from "../lines.ts";
import { link, theme } from "../theme.ts";
import { Sheet } from "./sheet.ts";

function progressLines(progress: LoginProgress | undefined, width: number): string[] {
  const words = actionWords();
  const { url, code, output = "" } = progress ?? {};
  if (!url) return wrap(theme.dim(printable(output).trim().slice(-600) || words.checking), width);
  const address = link(url, theme.underline(printableLine(url)));
  const lines = [code && words.deviceCode(theme.bold(printableLine(code))), words.openThis, address];
  return lines.flatMap((line) => (line ? wrap(line, width) : []));
}

/** Follows the vendor's own login in a dialog. Null if the user closed it, which ends the login. */
export async function runLogin(
  app: App,
  { link: daemon, name }: Host,
  { id: agent, label }: AgentInfo,
): Promise<ResultOf<"agent.login"> | null> {
  const words = actionWords();
  let progress: LoginProgress | undefined;
  const field = new Field({
    placeholder: () => words.pasteCode,
    onSubmit: (text) => {
      field.clear();
      app.attempt(daemon.call("agent.loginInput", { agent, text }));
    },
  });
  const sheet = new Sheet({
    title: () => words.signingIn(label),
    body: (width) => progressLines(progress, width),
    field: () => (progress?.wantsInput ? field : undefined),
  });
  const stopListening = daemon.on("login", (news) => {
    if (news.agent !== agent) return;
    // A long address is hard to select inside the dialog.
    if (news.url && news.url !== progress?.url && !openInBrowser(news.url, app.env)) app.copy(news.url);
    progress = news;
    sheet.refresh();
    app.render();
  });
  const ended = new AbortController();
  // The browser of another machine, or of the far end of ssh, cannot call back to the login there.
  const device = name !== undefined || app.env.SSH_CONNECTION !== undefined;
  const login = daemon.call("agent.login", { agent, device }).finally(() => ended.abort());
  login.catch(() => {});
  const view = {
    layout: sheet.layout.bind(sheet),
    hints: () => [...inputKeys.hints(progress?.wantsInput && "send"), ...dialogKeys.hints("cancel"), ...sheet.hints()],
    handleKey(data: string): boolean {
      if (dialogKeys.actionOf(data) === "cancel") return false;
      if (!sheet.navigate(data) && progress?.wantsInput) field.handleKey(data);
      return true;
    },
  };
  await app.modals.open(words.signingIn(label), () => view, { signal: ended.signal });
  stopListening();
  if (ended.signal.aborted) return login;
  await daemon.call("agent.cancelLogin", { agent });
  return null;
}
