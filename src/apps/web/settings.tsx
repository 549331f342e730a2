import type { JSX } from "preact";
import { webWords } from "../../i18n/web/app.ts";
import { pairing } from "./identity.ts";
import { link } from "./link.ts";
import { confirm, toast } from "./overlays.tsx";
import { Button, Header, Select } from "./parts.tsx";
import { chosenLanguage, chosenTheme } from "./preferences.ts";
import { canPush, turnPushOff, turnPushOn, wantsPush } from "./push.ts";
import { useCell } from "./state.ts";

async function unpair(): Promise<void> {
  const words = webWords().settings;
  if (!(await confirm(words.askUnpair, words.unpairBody, { label: words.unpair, kind: "danger" }))) return;
  // The daemon closes the connection before it can answer.
  await link.call("device.unpair", {}).catch((error) => pairing.value && Promise.reject(error));
}

export function Settings(): JSX.Element {
  const words = webWords().settings;
  const [welcome, isPushOn, theme] = [useCell(link.welcome), useCell(wantsPush), useCell(chosenTheme)];
  const turnOn = async (): Promise<unknown> =>
    (await turnPushOn()) || toast.set({ text: words.blocked, isError: true });
  return (
    <>
      <Header title={words.title} />
      <div class="scroll">
        <div class="page">
          <div class="panel">
            <div class="field">
              <span>
                {words.push}
                <small>{canPush() ? words.pushHelp : words.noPush}</small>
              </span>
              {canPush() && (
                <Button
                  kind={isPushOn ? "small" : "small primary"}
                  label={isPushOn ? words.turnOff : words.turnOn}
                  onPress={isPushOn ? turnPushOff : turnOn}
                />
              )}
            </div>
          </div>
          <div class="panel">
            <Select
              label={words.language}
              value={chosenLanguage.value ?? ""}
              options={[
                ["", words.system],
                ["en", "English"],
                ["ja", "日本語"],
              ]}
              onChange={(value) => chosenLanguage.set(value === "en" || value === "ja" ? value : null)}
            />
            <Select
              label={words.theme}
              value={theme ?? ""}
              options={[
                ["", words.system],
                ["light", words.light],
                ["dark", words.dark],
              ]}
              onChange={(value) => chosenTheme.set(value === "light" || value === "dark" ? value : null)}
            />
          </div>
          <div class="panel">
            <div class="field">
              <span>
                {welcome?.device.name ?? words.title}
                <small>{words.limits}</small>
              </span>
              <Button kind="small danger" label={words.unpair} onPress={unpair} />
            </div>
          </div>
          <p class="dim keys">{words.keys}</p>
        </div>
      </div>
    </>
  );
}
