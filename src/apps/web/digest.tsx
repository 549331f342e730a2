import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { webWords } from "../../i18n/web/app.ts";
import { digestHeadline, digestSections, hasNews } from "../../view/digest.ts";
import { Icon } from "./icons.tsx";
import { link, useAnswer } from "./link.ts";
import { Button, Header, Select, Waiting } from "./parts.tsx";
import { sessionHref } from "./route.ts";
import { rows } from "./rows.ts";
import { Cell, stored, useCell } from "./state.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** A shorter absence needs no digest. */
const AWAY_MS = 20 * MINUTE_MS;

/** When the user last looked, if that was long enough ago to tell them what they missed. */
const awaySince = new Cell<number | null>(null);

export function followAbsence(): void {
  const lookedAt = stored<number>("lookedAt");
  const look = (): void => {
    if (document.hidden || !link.welcome.value) return;
    if (lookedAt.value && Date.now() - lookedAt.value > AWAY_MS) awaySince.set(lookedAt.value);
    lookedAt.set(Date.now());
  };
  link.welcome.follow(look);
  document.addEventListener("visibilitychange", look);
  setInterval(look, MINUTE_MS);
}

export function DigestBanner(): JSX.Element | null {
  const since = useCell(awaySince);
  const { value } = useAnswer(() => (since ? link.call("digest", { all: true, since }) : undefined), [since]);
  if (!since || !value || !hasNews(value)) return null;
  return (
    <div class="away">
      <a href="#/digest">
        <strong>{webWords().digest.away}</strong>
        {digestHeadline(value)}
      </a>
      <Button icon="close" label={webWords().dismiss} onPress={() => awaySince.set(null)} />
    </div>
  );
}

export function DigestScreen(): JSX.Element {
  const words = webWords().digest;
  const [away] = useState(awaySince.value);
  useEffect(() => awaySince.set(null), []);
  const [span, setSpan] = useState(away ? "away" : "24");
  const groups = [...(useCell(rows)?.values() ?? [])].map(({ group }) => group).join();
  const digest = useAnswer(
    () =>
      link.call("digest", { all: true, since: away && span === "away" ? away : Date.now() - Number(span) * HOUR_MS }),
    [span, groups],
  );
  const spans = Object.entries(words.spans).filter(([key]) => away || key !== "away");
  return (
    <>
      <Header title={words.title} />
      <div class="scroll">
        <div class="page">
          <div class="panel">
            <Select label={words.period} value={span} options={spans} onChange={setSpan} />
          </div>
          {digest.value ? <p class="headline">{digestHeadline(digest.value)}</p> : <Waiting {...digest} />}
          {digest.value &&
            digestSections(digest.value).map(({ heading, items }) => (
              <section key={heading.text}>
                <h2 class={heading.tone}>{heading.text}</h2>
                <ul class="panel">
                  {items.map(({ id, title, detail }, index) => (
                    <li key={index}>
                      <a class="field" href={sessionHref(id)}>
                        <span>
                          {title}
                          <small>{detail}</small>
                        </span>
                        <Icon name="chevron" />
                      </a>
                    </li>
                  ))}
                </ul>
              </section>
            ))}
        </div>
      </div>
    </>
  );
}
