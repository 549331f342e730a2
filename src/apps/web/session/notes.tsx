import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { describe } from "../../../i18n/describe.ts";
import type { Row } from "../../../model/row.ts";
import { printable } from "../../../model/text.ts";
import { forecastsOf, prStateOf, waitsOf } from "../../../view/row.ts";
import { Icon } from "../icons.tsx";
import { Pill } from "../parts.tsx";
import { titleOfSession } from "../rows.ts";

/** Two lines of it show until it is pressed. */
function Note({ text, tone }: { text: string; tone: string }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <button type="button" class={`callout note ${tone}`} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
      <span>{text}</span>
    </button>
  );
}

/** What is wrong, what the session waits for, and its pull request. */
export function Notes({ row }: { row: Row }): JSX.Element {
  const { error, pr } = row;
  return (
    <>
      {error && row.group !== "done" && <Note tone="bad" text={printable(describe(error))} />}
      {forecastsOf(row, titleOfSession).map((text) => (
        <Note key={text} tone="warning" text={text} />
      ))}
      {waitsOf({ ...row, queued: [] }, titleOfSession).map((text) => (
        <p key={text} class="dim">
          {text}
        </p>
      ))}
      {pr?.url.startsWith("https://") && (
        <a class="facts pr" href={pr.url} target="_blank" rel="noopener noreferrer">
          <Pill badge={prStateOf(pr)} />
          <span class="where">{printable(pr.url.replace("https://", ""))}</span>
          <Icon name="chevron" />
        </a>
      )}
    </>
  );
}
