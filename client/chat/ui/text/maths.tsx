import { useLayoutEffect, useRef } from "preact/hooks";
import { Scroller } from "../common/controls.tsx";
import { lateModule } from "../common/late.ts";
import { keepSymbolsApart } from "./maths-layout.ts";
import { drawableTex } from "./maths-syntax.ts";

/** The largest size that a formula may ask for, in em and in points. */
const maxSize: [number, number] = [10, 100];

const useTemml = lateModule(() => import("temml"));

interface MathsProps {
  tex: string;
  /** It shows until the library is there, and if the TeX cannot be read. */
  written: string;
  block: boolean;
}

/** Temml builds elements one by one and parses no markup. Its commands for links, pictures and styles stay off. */
export function Maths({ tex, written, block }: MathsProps) {
  const temml = useTemml()?.default;
  const box = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLSpanElement;
    element.textContent = written;
    const drawable = drawableTex(tex);
    if (!drawable) return;
    try {
      temml?.render(drawable, element, {
        displayMode: block,
        throwOnError: true,
        trust: false,
        maxSize,
        wrap: "none",
      });
      keepSymbolsApart(element);
    } catch {
      element.textContent = written;
    }
  }, [temml, tex, written, block]);
  const formula = <span class="maths" ref={box} />;
  return block ? <Scroller class="maths-block">{formula}</Scroller> : formula;
}
