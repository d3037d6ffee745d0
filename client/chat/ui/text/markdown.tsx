import { useEffect, useState } from "preact/hooks";

/** The parser is a quarter of the page, and an empty chat has no use for it. */
let elements: typeof import("./markdown-elements.tsx") | undefined;

/** Never rejects. After a failure, the next call tries again. */
export async function loadMarkdown(): Promise<void> {
  elements ??= await import("./markdown-elements.tsx").catch(() => undefined);
}

/** It shows nothing while the parser is on its way, and the plain text if that cannot be fetched. */
export function Markdown(props: { text: string; streaming?: boolean }) {
  const [tried, setTried] = useState(false);
  // The parser may arrive between this drawing and the effect, which must then draw again all the same.
  const missing = !elements;
  useEffect(() => {
    if (missing) void loadMarkdown().then(() => setTried(true));
  }, []);
  if (elements) return <elements.MarkdownElements {...props} />;
  return tried ? (
    <div class="markdown plain" dir="auto">
      {props.text}
    </div>
  ) : null;
}
