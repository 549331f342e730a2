import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { refusal } from "../../i18n/errors.ts";
import { webWords } from "../../i18n/web/app.ts";
import { DEVICE_MESSAGE_BYTES } from "../../model/web.ts";
import type { Image } from "../../protocol/sessions.ts";
import { Button, useJob } from "./parts.tsx";
import { stored, storedLarge, useCell, useStored } from "./state.ts";

/** Models scale a larger picture down to about this anyway. */
const LONGEST_SIDE = 1600;

export interface Message {
  text: string;
  images: Image[];
  /** Stays the same until the draft changes, so that sending again after a lost connection cannot send twice. */
  once: string;
}

/** Drawing it again also turns any format into one that models take, and drops where the photo was taken. */
async function photoOf(file: File): Promise<Image> {
  const bitmap = await createImageBitmap(file).catch(() =>
    Promise.reject(refusal("webNotAPhoto", { name: file.name })),
  );
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  return { mediaType: "image/jpeg", base64: canvas.toDataURL("image/jpeg", 0.85).split(",")[1] ?? "" };
}

interface TextBoxProps {
  label: string;
  value: string;
  rows?: number;
  readOnly?: boolean;
  secret?: boolean;
  takesFocus?: boolean;
  onInput(text: string): void;
  onSubmit(): unknown;
  onFiles?(files: File[]): unknown;
}

/** A browser must neither remember a secret nor send it to a spelling service. */
const SECRET = { class: "secret", autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

/** Grows with its text. Enter submits where there is a keyboard, and is a new line on a touch screen. */
export function TextBox({ label, value, rows = 1, takesFocus, onFiles, ...props }: TextBoxProps): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [value]);
  useLayoutEffect(() => void (takesFocus && box.current?.focus()), []);
  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends a Japanese conversion with an Enter whose only mark is this key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    if (!event.ctrlKey && !event.metaKey && matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    props.onSubmit();
  };
  return (
    <textarea
      ref={box}
      rows={rows}
      value={value}
      readOnly={props.readOnly}
      {...(props.secret && SECRET)}
      aria-label={label}
      placeholder={label}
      onInput={({ currentTarget }) => props.onInput(currentTarget.value)}
      onKeyDown={onKeyDown}
      onPaste={({ clipboardData }) => clipboardData?.files.length && onFiles?.([...clipboardData.files])}
    />
  );
}

interface ComposerProps extends Pick<TextBoxProps, "label" | "rows" | "takesFocus"> {
  /** Where the draft is kept. */
  name: string;
  sendLabel: string;
  onSend(message: Message): Promise<unknown>;
  /** A second way to send, offered once there is something to send. */
  other?: { label: string; onSend(message: Message): Promise<unknown> };
  /** Stands in for the send button while there is nothing to send. */
  whileEmpty?: ComponentChildren;
}

/** Text and photos. They stay in the browser's storage until the daemon has said that it has them. */
export function Composer({ name, sendLabel, onSend, other, whileEmpty, ...box }: ComposerProps): JSX.Element {
  const words = webWords();
  const [text, setText] = useStored<string>(`draft ${name}`);
  const photos = storedLarge<Image[]>(`photos ${name}`);
  const once = stored<string>(`once ${name}`);
  const [isBusy, run] = useJob();
  const picker = useRef<HTMLInputElement>(null);
  const images = useCell(photos) ?? [];
  const isEmpty = !text?.trim() && images.length === 0;

  const change = (nextText: string | null, nextImages: Image[]): void => {
    once.set(null);
    setText(nextText || null);
    photos.set(nextImages.length > 0 ? nextImages : null);
  };
  const attach = (files: File[]): unknown =>
    run(async () => change(text, [...images, ...(await Promise.all(files.map(photoOf)))]));
  const send = (deliver: ComposerProps["onSend"]): unknown =>
    isEmpty ||
    run(async () => {
      const message = {
        text: text ?? "",
        images,
        once: once.value ?? crypto.getRandomValues(new Uint32Array(3)).join(),
      };
      if (new Blob([JSON.stringify(message)]).size > DEVICE_MESSAGE_BYTES - 4096) throw refusal("webMessageTooLarge");
      once.set(message.once);
      await deliver(message);
      change(null, []);
    });

  return (
    <div class={`composer ${box.rows ? "tall" : other && !isEmpty ? "stacked" : "inline"}`}>
      {images.length > 0 && (
        <ul class="photos">
          {images.map((image, index) => (
            <li key={image}>
              <img src={`data:${image.mediaType};base64,${image.base64}`} alt={words.photo(index + 1)} />
              <Button icon="close" label={words.removePhoto} onPress={() => change(text, images.toSpliced(index, 1))} />
            </li>
          ))}
        </ul>
      )}
      <TextBox
        {...box}
        value={text ?? ""}
        readOnly={isBusy}
        onInput={(typed) => change(typed, images)}
        onSubmit={() => send(onSend)}
        onFiles={attach}
      />
      <input
        ref={picker}
        type="file"
        accept="image/*"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          attach([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
      <Button icon="photo" kind="attach" label={words.attach} onPress={() => picker.current?.click()} />
      <div class="send">
        {other && !isEmpty && <Button kind="small" label={other.label} onPress={() => send(other.onSend)} />}
        {(isEmpty && whileEmpty) || (
          <Button
            icon={box.rows ? undefined : "up"}
            kind="primary"
            label={sendLabel}
            disabled={isEmpty}
            onPress={() => send(onSend)}
          />
        )}
      </div>
    </div>
  );
}
