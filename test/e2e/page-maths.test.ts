// A model's formula can neither hide text nor lay it over other text.

import { afterEach, expect, test } from "vitest";
import { cleanUp, defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startModel } from "../support/model.ts";
import { launchChromium, narrowDarkFrench, PhonePage } from "../support/page.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const lines = (text: string) => text.trim().split("\n");

const drawn = lines(String.raw`
A\kern-1em B
A\!\!\!\!\!B
A\hspace{-2em}B\mkern-18mu C
\rlap{A}B\llap{C}
A\mathclap{BBB}C
\frac{A}{\raisebox{1.5em}{B}}
\frac{\smash{\lower1em{A}}}{B}
A\smash{\raise9em{B}}
A\not{BC}
A\rlap{\rule{2em}{1em}}B
A{\tiny\tiny\tiny\tiny B}
A\color{transparent}B\mathstrut
`);
const asWritten = lines(String.raw`
A\phantom{B}
A\vphantom{B}\hphantom{C}
\mathchoice{A}{B}{C}{D}
\TextOrMath{A}{B}
\@firstoftwo{A}{B}
\cancelto{A}{B}
`);

/** What is wrong with the letters of a drawn formula. */
function faultsOf(formula: Element): string[] {
  const frame = formula.getBoundingClientRect();
  const { color } = getComputedStyle(formula);
  const letters = [...formula.querySelectorAll("mi, mtext, mo")].filter(({ textContent }) =>
    /[A-D(]/.test(textContent),
  );
  return letters.flatMap((letter, index) => {
    const { left, right, top, bottom } = letter.getBoundingClientRect();
    const style = getComputedStyle(letter);
    const overlaps = letters.slice(0, index).some((other) => {
      const box = other.getBoundingClientRect();
      return box.right > left + 1 && box.left < right - 1 && box.bottom > top + 1 && box.top < bottom - 1;
    });
    const faults = {
      overlaps,
      clipped: left < frame.left || right > frame.right || top < frame.top || bottom > frame.bottom,
      unseen: style.visibility !== "visible" || style.color !== color,
      tiny: Number.parseFloat(style.fontSize) < 9,
    };
    return Object.entries(faults).flatMap(([name, found]) => (found ? `${letter.textContent} ${name}` : []));
  });
}

test("each letter of a formula is in sight and clear of the others, or the formula shows as written", async () => {
  const answer = [...drawn, ...asWritten].map((tex) => `\\(${tex}\\)`).join("\n\n");
  const host = await startHost({ model: await startModel([{ text: [`${answer}\n\nFin.`] }]) });
  const browser = await launchChromium();
  defer(() => browser.close());
  const screen = await PhonePage.pair(browser, await host.pair(), narrowDarkFrench);
  await screen.send("Écris");
  await screen.waitForAnswer("Fin.");
  await eventually(() => screen.page.locator(".maths:not(:has(math))").allTextContents()).toEqual(
    asWritten.map((tex) => `\\(${tex}\\)`),
  );
  const formulas = screen.page.locator(".maths:has(math)");
  for (const [index, tex] of drawn.entries()) {
    expect([tex, await formulas.nth(index).evaluate(faultsOf)]).toEqual([tex, []]);
    expect((await formulas.nth(index).textContent())?.match(/[A-D]/g)).toEqual(tex.match(/[A-D]/g));
  }
});
