import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { viewWords } from "../../../i18n/view.ts";
import { webWords } from "../../../i18n/web/app.ts";
import type { Question } from "../../../model/request.ts";
import type { Pending } from "../../../model/row.ts";
import { withControlsShown } from "../../../model/text.ts";
import { permissionOf, type RequestPart, requestTitleOf } from "../../../view/request.ts";
import { TextBox } from "../composer.tsx";
import { Icon } from "../icons.tsx";
import { link } from "../link.ts";
import { Button, Option, useJob } from "../parts.tsx";
import { useCell, useStored } from "../state.ts";
import { DiffText } from "./entries.tsx";
import { Markdown } from "./markup.tsx";

/** A request that has just appeared takes no tap, which was meant for what was there before. */
const ARMING_MS = 600;

interface Props {
  id: string;
  pending: Pending;
  isReady: boolean;
}

function Part({ part: { text, tone, isDiff }, isPlan }: { part: RequestPart; isPlan: boolean }): JSX.Element {
  if (isDiff) return <DiffText text={text} />;
  if (tone !== "plain") return <p class={tone}>{text}</p>;
  return isPlan ? <Markdown text={text} /> : <pre class="output hanging">{text}</pre>;
}

/** What is asked. A phone shows no scroll bar, so this says when there is more below. */
function Asked({ children }: { children: ComponentChildren }): JSX.Element {
  const [hasMore, setHasMore] = useState(false);
  const view = useRef<HTMLDivElement>(null);
  const measure = (): void => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = view.current ?? {};
    setHasMore(scrollHeight - scrollTop - clientHeight > 4);
  };
  useEffect(() => {
    const observer = new ResizeObserver(measure);
    if (view.current) observer.observe(view.current);
    return () => observer.disconnect();
  }, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="asked" tabIndex={0} ref={view} onScroll={measure}>
      {children}
      {hasMore && <span class="more-below">{webWords().request.moreBelow}</span>}
    </div>
  );
}

function Permission({ id, pending, isReady }: Props): JSX.Element {
  const words = webWords().request;
  const request = pending.id;
  const [reason, setReason] = useStored<string>(`reason ${id}`);
  const [, run] = useJob();
  const parts = permissionOf(pending);
  const deny = async (): Promise<void> => {
    await link.call("session.deny", { id, request, reason: reason ?? undefined });
    setReason(null);
  };
  return (
    <>
      {parts
        .filter(({ tone }) => tone === "warning")
        .map(({ text }) => (
          <p key={text} class="callout bad">
            <Icon name="warning" />
            {text}
          </p>
        ))}
      <Asked>
        {parts.map(
          (part, at) => part.tone !== "warning" && <Part key={at} part={part} isPlan={pending.action === "plan"} />,
        )}
      </Asked>
      <TextBox
        label={words.reason}
        value={reason ?? ""}
        onInput={(text) => setReason(text || null)}
        onSubmit={() => isReady && run(deny)}
      />
      <div class="buttons">
        <Button label={words.deny} disabled={!isReady} onPress={deny} />
        <Button
          kind="primary"
          label={words.allow}
          disabled={!isReady}
          onPress={() => link.call("session.allow", { id, request })}
        />
      </div>
    </>
  );
}

interface Draft {
  chosen: string[];
  typed: string;
}

const NO_DRAFT: Draft = { chosen: [], typed: "" };

function Questions({ id, pending, isReady, questions }: Props & { questions: Question[] }): JSX.Element {
  const words = webWords().request;
  const request = pending.id;
  const [stored, passing] = [useStored<Draft[]>(`answers ${id} ${request}`), useState<Draft[] | null>(null)];
  // A secret stays out of the browser's storage.
  const [drafts, setDrafts] = questions.some(({ secret }) => secret) ? passing : stored;
  const [, run] = useJob();
  const all = questions.map((_, part) => drafts?.[part] ?? NO_DRAFT);
  const answers = all.map(({ chosen, typed }) => (typed.trim() ? [...chosen, typed] : chosen));
  const canAnswer = isReady && answers.every((choices) => choices.length > 0);
  const answer = async (): Promise<void> => {
    await link.call("session.answer", { id, request, answers });
    setDrafts(null);
  };
  return (
    <>
      <Asked>
        {questions.map(({ text, options, multiSelect, secret }, part) => {
          const { chosen, typed } = all[part] ?? NO_DRAFT;
          const set = (draft: Draft): void => setDrafts(all.with(part, draft));
          const toggled = (label: string): string[] =>
            chosen.includes(label) ? chosen.filter((one) => one !== label) : [...chosen, label];
          return (
            <fieldset key={part}>
              <legend>{withControlsShown(text)}</legend>
              <div class="panel">
                {options.map(({ label, description }) => (
                  <Option
                    key={label}
                    group={`part-${part}`}
                    label={withControlsShown(label)}
                    description={description && withControlsShown(description)}
                    multiple={multiSelect}
                    checked={chosen.includes(label)}
                    onChange={() =>
                      set(multiSelect ? { chosen: toggled(label), typed } : { chosen: [label], typed: "" })
                    }
                  />
                ))}
                <TextBox
                  label={words.ownWords}
                  value={typed}
                  secret={secret}
                  onInput={(own) => set({ chosen: multiSelect ? chosen : [], typed: own })}
                  onSubmit={() => canAnswer && run(answer)}
                />
              </div>
            </fieldset>
          );
        })}
      </Asked>
      <div class="buttons">
        <Button label={words.decline} disabled={!isReady} onPress={() => link.call("session.deny", { id, request })} />
        <Button kind="primary" label={words.answer} disabled={!canAnswer} onPress={answer} />
      </div>
    </>
  );
}

/** Every reply names its request, so the daemon refuses one whose request is no longer the first. */
export function Request({ id, pending }: Omit<Props, "isReady">): JSX.Element {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => void setTimeout(setArmed, ARMING_MS, true), []);
  const props = { id, pending, isReady: useCell(link.welcome) !== null && isArmed };
  const { questions, behind } = pending;
  return (
    <section class="request" aria-labelledby="request-title">
      <h2 id="request-title">
        {questions ? webWords().request.question : requestTitleOf(pending)}
        {behind > 0 && <small>{viewWords().behind(behind)}</small>}
      </h2>
      {questions ? <Questions {...props} questions={questions} /> : <Permission {...props} />}
    </section>
  );
}
