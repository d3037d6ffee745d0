import { Button, Dialog } from "@myai-relay/client/chat/ui/common/controls.tsx";
import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Pairer } from "./pairer.ts";
import { words } from "./words.ts";

/** Paste and Scan, for a page that is not paired. */
export function Pairing({ pairer }: { pairer: Pairer }) {
  const shared = useScreen().words;
  const field = useRef<HTMLInputElement>(null);
  const photo = useRef<HTMLInputElement>(null);
  const [scanning, setScanning] = useState(false);
  const [hint, setHint] = useState("");
  const [, redraw] = useState({});
  useEffect(() => pairer.onChange(() => redraw({})), [pairer]);

  const pair = (text: string) => {
    setHint("");
    setScanning(false);
    void pairer.pair(text);
  };
  const paste = async () => {
    const text = await navigator.clipboard?.readText().catch(() => "");
    if (text) return pair(text);
    setHint(words.pasteByHand);
    field.current?.focus();
  };
  const readPhoto = async (file: File | undefined) => {
    const text = file && (await (await import("./scanner.ts")).readPhoto(file));
    if (text) pair(text);
    else setHint(words.noCodeInPhoto);
  };
  // A page on plain HTTP gets no live camera, but may still ask for a photo.
  const scan = () =>
    navigator.mediaDevices && hint !== words.noCamera ? setScanning(true) : photo.current?.click();
  const noCamera = () => {
    setScanning(false);
    setHint(words.noCamera);
  };

  return (
    <div class="pairing">
      <div class="buttons">
        <Button look="primary" disabled={pairer.busy} onClick={scan}>
          {words.scan}
        </Button>
        <Button disabled={pairer.busy} onClick={paste}>
          {words.paste}
        </Button>
      </div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          pair(field.current?.value ?? "");
        }}
      >
        <input
          ref={field}
          key={pairer.pending}
          class="field"
          aria-label={words.connectionString}
          placeholder={words.connectionString}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          defaultValue={pairer.pending}
        />
        <Button disabled={pairer.busy}>{pairer.busy ? shared.link.connecting : shared.connect}</Button>
      </form>
      <p class={hint ? "muted" : "error"} role="alert">
        {hint || pairer.error}
      </p>
      <input
        ref={photo}
        type="file"
        accept="image/*"
        capture="environment"
        hidden
        onChange={({ currentTarget: input }) => {
          void readPhoto(input.files?.[0]);
          input.value = "";
        }}
      />
      {scanning && (
        <Dialog title={words.pointCamera} onClose={() => setScanning(false)}>
          <Camera onRead={pair} onFail={noCamera} />
        </Dialog>
      )}
    </div>
  );
}

function Camera({ onRead, onFail }: { onRead(text: string): void; onFail(): void }) {
  const video = useRef<HTMLVideoElement>(null);
  useEffect(() => {
    const closed = new AbortController();
    import("./scanner.ts")
      .then(({ readCamera }) => readCamera(video.current as HTMLVideoElement, closed.signal))
      .then((text) => text && onRead(text), onFail);
    return () => closed.abort();
  }, []);
  return <video ref={video} class="camera" autoplay muted playsInline />;
}
