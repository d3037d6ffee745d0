import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useScreen } from "../context.ts";
import { Icon, type IconName } from "./icons.tsx";

const copiedMillis = 1500;

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick(): void;
  pressed?: boolean;
}

export function IconButton({ icon, label, onClick, pressed }: IconButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

interface ButtonProps {
  look?: "primary" | "quiet" | "danger";
  disabled?: boolean;
  /** Without it, the button submits its form. */
  onClick?(): void;
  children: ComponentChildren;
}

export function Button({ look, disabled, onClick, children }: ButtonProps) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${look ?? ""}`}
      disabled={disabled}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

/** With a label it is a full button, else an icon. */
export function CopyButton({ text, label }: { text: string; label?: string }) {
  const { words } = useScreen();
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await copyText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), copiedMillis);
  };
  const icon = copied ? "check" : "copy";
  if (!label) return <IconButton icon={icon} label={copied ? words.copied : words.copy} onClick={copy} />;
  return (
    <Button onClick={copy}>
      <Icon name={icon} />
      {copied ? words.copied : label}
    </Button>
  );
}

async function copyText(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page on a plain-HTTP LAN address has only the old way.
  const supply = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply, { once: true });
  document.execCommand("copy");
}

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  /** Applies until the user folds or unfolds it. */
  open?: boolean;
  /** Called only while open, so folded content costs nothing. */
  children(): ComponentChildren;
}

export function Fold({ class: className, summary, open = false, children }: FoldProps) {
  const [chosen, setChosen] = useState<boolean>();
  const shown = chosen ?? open;
  return (
    <div class={`fold ${className}`}>
      <button type="button" class="fold-summary" aria-expanded={shown} onClick={() => setChosen(!shown)}>
        <Icon name="chevron" />
        {summary}
      </button>
      {shown && <div class="fold-body">{children()}</div>}
    </div>
  );
}

interface DialogProps {
  title: string;
  class?: string;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, class: className = "", onClose, children }: DialogProps) {
  const { words } = useScreen();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the click is on the backdrop, and Escape does the same.
    <dialog
      ref={dialog}
      class={`dialog ${className}`}
      aria-label={title}
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && close()}
    >
      <div class="dialog-body">
        <div class="dialog-head">
          <h2>{title}</h2>
          <IconButton icon="close" label={words.close} onClick={close} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface LineFormProps {
  label: string;
  submit: string;
  initial?: string;
  onSubmit(text: string): void;
  onCancel(): void;
}

/** Asks for one line of text, in place. */
export function LineForm({ label, submit, initial = "", onSubmit, onCancel }: LineFormProps) {
  const { words } = useScreen();
  const input = useRef<HTMLInputElement>(null);
  // At once, so that the next key goes to the field.
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, []);
  return (
    <form
      class="line-form"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(input.current?.value.trim() ?? "");
      }}
    >
      <input
        ref={input}
        class="field"
        aria-label={label}
        placeholder={label}
        defaultValue={initial}
        onKeyDown={(event) => {
          if (event.key !== "Escape") return;
          event.preventDefault();
          onCancel();
        }}
      />
      <div class="buttons">
        <Button look="primary">{submit}</Button>
        <Button onClick={onCancel}>{words.cancel}</Button>
      </div>
    </form>
  );
}

interface ConfirmProps {
  question: string;
  label: string;
  onConfirm(): void;
  onCancel(): void;
}

/** Asks, in place, before something that cannot be taken back. */
export function Confirm({ question, label, onConfirm, onCancel }: ConfirmProps) {
  const { words } = useScreen();
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => box.current?.querySelector<HTMLElement>("button:last-child")?.focus(), []);
  return (
    <div class="confirm" ref={box}>
      <p role="alert">{question}</p>
      <div class="buttons">
        <Button look="danger" onClick={onConfirm}>
          {label}
        </Button>
        <Button onClick={onCancel}>{words.cancel}</Button>
      </div>
    </div>
  );
}

/** A box that may scroll, and so must be reachable by keyboard. */
export function Scroller({ class: className, children }: { class: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it.
    <div class={`scroller ${className}`} tabIndex={0}>
      {children}
    </div>
  );
}
