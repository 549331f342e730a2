import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { webWords } from "../../i18n/web/app.ts";
import type { Badge } from "../../view/text.ts";
import { Icon, type IconName } from "./icons.tsx";
import { link } from "./link.ts";
import { explain, showError, toast } from "./overlays.tsx";
import { type Loaded, useCell } from "./state.ts";

/** Runs one job at a time, and shows why it failed. */
export function useJob(): [isBusy: boolean, run: (job: () => unknown) => Promise<void>] {
  const [isBusy, setBusy] = useState(false);
  const running = useRef(false);
  const run = async (job: () => unknown): Promise<void> => {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    if (toast.value?.isError) toast.set(null);
    try {
      await job();
    } catch (error) {
      showError(error);
    }
    running.current = false;
    setBusy(false);
  };
  return [isBusy, run];
}

interface ButtonProps {
  label: string;
  /** With an icon, the label is only for screen readers and the tooltip. */
  icon?: IconName;
  kind?: string;
  disabled?: boolean;
  onPress(): unknown;
}

export function Button({ label, icon, kind = "", disabled, onPress }: ButtonProps): JSX.Element {
  const [isBusy, run] = useJob();
  const named = icon ? { "aria-label": label, title: label } : {};
  return (
    <button
      type="button"
      class={`${icon ? "round" : "button"} ${kind}`}
      disabled={disabled}
      aria-busy={isBusy}
      onClick={() => run(onPress)}
      {...named}
    >
      {icon ? <Icon name={icon} /> : label}
    </button>
  );
}

export const IconLink = ({ href, icon, label }: { href: string; icon: IconName; label: string }): JSX.Element => (
  <a class={`round to-${icon}`} href={href} aria-label={label} title={label}>
    <Icon name={icon} />
  </a>
);

/** A screen's top. Its heading takes the focus, so that a screen reader says where the user has arrived. */
export function Header(props: { title: string; below?: ComponentChildren; children?: ComponentChildren }): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (!document.activeElement?.closest("main")) heading.current?.focus();
  }, []);
  return (
    <header class="bar">
      <IconLink href="#/" icon="back" label={webWords().back} />
      <div class="titles">
        <h1 ref={heading} tabIndex={-1}>
          {props.title}
        </h1>
        {props.below}
      </div>
      {props.children}
    </header>
  );
}

export const Pill = ({ badge: { tone, text } }: { badge: Pick<Badge, "tone" | "text"> }): JSX.Element => (
  <span class={`pill ${tone}`}>{text}</span>
);

export const Counts = ({ added, removed }: { added: number; removed: number }): JSX.Element => (
  <span class="counts">
    {added > 0 && <span class="good">+{added}</span>} {removed > 0 && <span class="bad">−{removed}</span>}
  </span>
);

/** Stands in for what has not come yet, or says why it cannot. */
export function Waiting({ error }: Loaded<unknown>): JSX.Element {
  const isDown = useCell(link.downSince) !== null;
  if (error) return <p class="callout bad">{explain(error)}</p>;
  return <p class="waiting">{isDown ? webWords().whenOnline : webWords().loading}</p>;
}

/** Calls `onNear` when the element is about to scroll into view, and again after `key` changes if it still is. */
export function useNear<Target extends Element>(onNear: () => unknown, key?: unknown): { current: Target | null } {
  const target = useRef<Target | null>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && onNear(), {
      root: target.current?.closest(".scroll"),
      rootMargin: "400px",
    });
    if (target.current) observer.observe(target.current);
    return () => observer.disconnect();
  }, [key]);
  return target;
}

/** The edge of a long list, which loads more as it comes near, or when it is pressed. `at` names where the edge is. */
export function More({ label, at, onMore }: { label: string; at: unknown; onMore(): unknown }): JSX.Element {
  const edge = useNear<HTMLDivElement>(() => Promise.resolve(onMore()).catch(() => {}), at);
  return (
    <div class="edge" ref={edge}>
      <Button label={label} kind="quiet small" onPress={onMore} />
    </div>
  );
}

interface SelectProps {
  label: string;
  value: string;
  options: [value: string, label: string][];
  onChange(value: string): void;
}

export const Select = ({ label, value, options, onChange }: SelectProps): JSX.Element => (
  <label class="field">
    <span>{label}</span>
    <select value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {options.map(([one, text]) => (
        <option key={one} value={one}>
          {text}
        </option>
      ))}
    </select>
  </label>
);

interface OptionProps {
  group: string;
  label: string;
  description?: string;
  multiple?: boolean;
  checked: boolean;
  onChange(): void;
}

export const Option = ({ group, label, description, multiple, checked, onChange }: OptionProps): JSX.Element => (
  <label class="option">
    <input
      {...(multiple ? { type: "checkbox" } : { type: "radio" })}
      name={group}
      checked={checked}
      onChange={onChange}
    />
    <span>
      {label}
      {description && <small>{description}</small>}
    </span>
  </label>
);
