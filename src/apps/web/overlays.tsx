import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { describe } from "../../i18n/describe.ts";
import { noticeOf } from "../../i18n/errors.ts";
import { webWords } from "../../i18n/web/app.ts";
import { printable } from "../../model/text.ts";
import { Icon } from "./icons.tsx";
import { Cell, useCell } from "./state.ts";

const TOAST_MS = 7000;

interface Toast {
  text: string;
  /** It stays until it is dismissed. */
  isError?: boolean;
  undo?(): Promise<unknown>;
}

interface Sheet {
  title: string;
  body?: ComponentChildren;
  choices: { label: string; kind?: "primary" | "danger" }[];
  /** With null if it was dismissed. */
  done(index: number | null): void;
}

export const toast = new Cell<Toast | null>(null);
const sheet = new Cell<Sheet | null>(null);

export const explain = (error: unknown): string => printable(describe(noticeOf(error)));

export const showError = (error: unknown): void => toast.set({ text: explain(error), isError: true });

export function choose(question: Omit<Sheet, "done">): Promise<number | null> {
  sheet.value?.done(null);
  return new Promise((done) => sheet.set({ ...question, done }));
}

export const confirm = async (title: string, body: ComponentChildren, yes: Sheet["choices"][0]): Promise<boolean> =>
  (await choose({ title, body, choices: [yes] })) === 0;

function SheetDialog({ title, body, choices, done }: Sheet): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // A second Enter must not be enough to destroy something.
    if (choices[0]?.kind === "danger") dialog.current?.querySelector<HTMLElement>(".quiet")?.focus();
  }, []);
  const close = (index: number | null): void => {
    dialog.current?.close();
    sheet.set(null);
    done(index);
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: this is a tap on the backdrop, whose key is Escape
    <dialog
      ref={dialog}
      aria-labelledby="sheet-title"
      onCancel={() => close(null)}
      onClick={({ target }) => target === dialog.current && close(null)}
    >
      <div class="sheet">
        <h2 id="sheet-title">{title}</h2>
        {body && <div class="dim">{body}</div>}
        {choices.map(({ label, kind = "" }, index) => (
          <button key={label} type="button" class={`button ${kind}`} onClick={() => close(index)}>
            {label}
          </button>
        ))}
        <button type="button" class="button quiet" onClick={() => close(null)}>
          {webWords().cancel}
        </button>
      </div>
    </dialog>
  );
}

export function Overlays(): JSX.Element {
  const [shown, question] = [useCell(toast), useCell(sheet)];
  useEffect(() => {
    const timer = shown && !shown.isError ? setTimeout(() => toast.set(null), TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  const undo = (): void => {
    toast.set(null);
    shown?.undo?.().catch(showError);
  };
  return (
    <>
      <div class="toasts" role="status">
        {shown && (
          <div class={shown.isError ? "toast error" : "toast"}>
            <p>{shown.text}</p>
            {shown.undo && (
              <button type="button" onClick={undo}>
                {webWords().undo}
              </button>
            )}
            <button type="button" aria-label={webWords().dismiss} onClick={() => toast.set(null)}>
              <Icon name="close" />
            </button>
          </div>
        )}
      </div>
      {question && <SheetDialog key={question} {...question} />}
    </>
  );
}
