import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { textOfEntry } from "../../../client/transcript.ts";
import { logWords } from "../../../i18n/tui/log.ts";
import { webWords } from "../../../i18n/web/app.ts";
import type { LogEntry, NoticeEntry, ToolEntry, UserEntry } from "../../../model/log.ts";
import { firstLine, printable, withControlsShown } from "../../../model/text.ts";
import { Icon } from "../icons.tsx";
import { link } from "../link.ts";
import { Button } from "../parts.tsx";
import { stored } from "../state.ts";
import { Markdown } from "./markup.tsx";

type WithBody = (UserEntry | ToolEntry | NoticeEntry) & { seq: number };

interface EntryProps {
  id: string;
  entry: LogEntry;
  /** The session has a request that waits for the user. */
  isAsking: boolean;
}

const LINE_KINDS: Record<string, string | undefined> = { "+": "added", "-": "removed", "@": "hunk" };

/** A unified diff, whole. Lines of one kind share an element, so that a long one is cheap. */
export function DiffText({ text }: { text: string }): JSX.Element {
  const runs = withControlsShown(text).match(/^([^\n]?).*(?:\n|$)(?:(?<=\n)(?=[^\n])\1.*(?:\n|$))*/gm) ?? [];
  return (
    <pre class="diff hanging">
      {runs.map((run, index) => (
        <span key={index} class={LINE_KINDS[run.charAt(0)]}>
          {run}
        </span>
      ))}
    </pre>
  );
}

/** An entry's body. A page carries only its start, and the rest comes a part at a time. */
export function Body({ id, entry }: { id: string; entry: WithBody }): JSX.Element {
  const [parts, setParts] = useState<string[]>([]);
  const text = parts.length > 0 ? parts.join("") : entry.body;
  const readOn = async (): Promise<void> =>
    setParts([...parts, (await link.call("log.body", { id, seq: entry.seq, part: parts.length })).text]);
  return (
    <>
      {entry.kind === "tool" && entry.isDiff ? (
        <DiffText
          text={text
            .replace(`--- ${entry.title}\n+++ ${entry.title}\n`, "")
            .replace(`--- /dev/null\n+++ ${entry.title}\n`, "")}
        />
      ) : (
        <pre class={entry.kind === "user" ? "said" : "output hanging"}>
          {printable(text.replace(/\r\n?/g, "\n")).trimEnd()}
        </pre>
      )}
      {text.length < entry.size && <Button kind="quiet small" label={webWords().showMore} onPress={readOn} />}
    </>
  );
}

/** What is folded away is not in the page until it is opened. */
export function Fold(props: { kind: string; summary: ComponentChildren; children: ComponentChildren }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class={props.kind} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {props.summary}
        <Icon name="chevron" />
      </summary>
      {isOpen && props.children}
    </details>
  );
}

function Tool({ id, entry, isAsking }: EntryProps & { entry: ToolEntry }): JSX.Element {
  // A call is logged as running before it is allowed, and must not look as if it had begun.
  const isWaiting = isAsking && entry.state === "running";
  const title = printable(entry.title).trim();
  const summary = (
    <>
      <span class="dot" />
      {!title.startsWith(entry.name) && <strong>{printable(entry.name)}</strong>}
      <code>{firstLine(title, 200)}</code>
      <small>{isWaiting ? webWords().session.waiting : logWords().tool[entry.state]}</small>
    </>
  );
  return (
    <Fold kind={`tool ${isWaiting ? "" : entry.state}`} summary={summary}>
      {!entry.isDiff && <pre class="output hanging">{title}</pre>}
      {entry.size > 0 && <Body key={entry.size} id={id} entry={entry} />}
    </Fold>
  );
}

function UserMessage({ id, entry }: { id: string; entry: UserEntry & { seq: number } }): JSX.Element {
  const words = logWords();
  const marks = [
    entry.images?.length && words.images(entry.images.length),
    entry.state !== "sent" && words[entry.state],
  ];
  const withdraw = async (): Promise<void> => {
    await link.call("session.unqueue", { id, seq: entry.seq });
    const draft = stored<string>(`draft ${id}`);
    if (!draft.value && entry.body.length >= entry.size) draft.set(entry.body);
  };
  return (
    <div class={`user ${entry.state}`}>
      <span class="unseen">{webWords().session.you}</span>
      <Body id={id} entry={entry} />
      {marks.some(Boolean) && <small>{marks.filter(Boolean).join(" · ")}</small>}
      {entry.state === "queued" && <Button kind="quiet small" label={webWords().session.withdraw} onPress={withdraw} />}
    </div>
  );
}

export function Entry({ id, entry, isAsking }: EntryProps): JSX.Element {
  switch (entry.kind) {
    case "user":
      return <UserMessage id={id} entry={entry} />;
    case "tool":
      return <Tool id={id} entry={entry} isAsking={isAsking} />;
    case "assistant":
      return <Markdown text={entry.fence ? `${entry.fence}\n${entry.text}` : entry.text} />;
    case "thinking":
      return (
        <Fold kind="notice" summary={<span>{logWords().thinking}</span>}>
          <Markdown text={entry.text} />
        </Fold>
      );
    case "divider":
      return <p class="divider">{printable(textOfEntry(entry))}</p>;
    default:
      if (entry.size === 0) return <p class={`notice ${entry.level}`}>{printable(textOfEntry(entry))}</p>;
      return (
        <Fold kind={`notice ${entry.level}`} summary={<span>{printable(textOfEntry(entry))}</span>}>
          <Body id={id} entry={entry} />
        </Fold>
      );
  }
}
