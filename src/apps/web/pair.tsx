import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { hasCode } from "../../i18n/errors.ts";
import { webWords } from "../../i18n/web/app.ts";
import { pair } from "./identity.ts";
import { link } from "./link.ts";
import { useJob } from "./parts.tsx";
import { codeIn } from "./route.ts";
import { useCell } from "./state.ts";

const firstIn = (names: string[]): string | undefined => names.find((name) => navigator.userAgent.includes(name));

const guessName = (): string =>
  [firstIn(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]), firstIn(["Firefox", "Chrome", "Safari"])]
    .join(" ")
    .trim();

/** It waits for a press, since a link's preview or a QR reader's own browser would otherwise spend the code. */
export function Pair({ code }: { code?: string }): JSX.Element {
  const words = webWords().pair;
  const [name, setName] = useState(guessName);
  const [pasted, setPasted] = useState("");
  const [isBusy, run] = useJob();
  const wasRevoked = useCell(link.refused) === "revoked" && !code;
  const wanted = code ?? codeIn(pasted);
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!wanted) return;
    void run(async () => {
      await pair(wanted, name).catch((error) => {
        // An installed app has no address bar, so it must offer the field for the next link.
        if (hasCode(error, "webLinkSpent")) location.replace("#/pair");
        throw error;
      });
      location.replace("#/");
    });
  };
  return (
    <main class="pair scroll">
      <form onSubmit={submit}>
        <img src="/icon.svg" alt="" width={64} height={64} />
        <h1>{words.title}</h1>
        {wasRevoked && (
          <p class="callout warning" role="alert">
            {words.revoked}
          </p>
        )}
        <p class="dim">{code ? words.grants : words.howTo}</p>
        {!code && <code>codiva web pair</code>}
        {!code && (
          <label class="entry">
            {words.link}
            <input type="url" value={pasted} onInput={({ currentTarget }) => setPasted(currentTarget.value.trim())} />
          </label>
        )}
        <label class="entry">
          {words.name}
          <input value={name} maxLength={60} onInput={({ currentTarget }) => setName(currentTarget.value)} />
        </label>
        <button type="submit" class="button primary" disabled={!wanted} aria-busy={isBusy}>
          {words.pair}
        </button>
        {code && firstIn(["iPhone", "iPad"]) && <small class="dim">{words.homeScreen}</small>}
      </form>
    </main>
  );
}
