// Keeps every symbol of a formula in sight, and beside its neighbours. Hundreds of TeX commands can move or
// shrink a symbol, so this goes by the few attributes and styles that a drawn formula is allowed to keep.

const keptAttributes = new Set([
  ...["class", "style", "mathvariant", "displaystyle", "scriptlevel", "notation", "linethickness"],
  ...["accent", "fence", "form", "largeop", "movablelimits", "separator", "stretchy", "symmetric"],
  ...["minsize", "maxsize", "columnalign", "linebreak"],
]);
/** On other elements, these would make a box smaller than what it holds. */
const spacing = new Set(["mo lspace", "mo rspace", "mspace width", "mspace height", "mspace depth"]);
/** Colours go too: a model does not know the theme, so its black may be the background. */
const keptStyles =
  /^(border-\w+-(style|width)|padding-|font-(family|style|weight)|math-depth|text-align|transform)/;

export function keepSymbolsApart(formula: Element): void {
  // Temml's own struts would go unseen into a copied selection.
  for (const strut of formula.querySelectorAll("mphantom")) strut.replaceChildren();
  for (const element of formula.querySelectorAll<MathMLElement>("math *")) {
    for (const { name, value } of [...element.attributes]) {
      const widens = spacing.has(`${element.localName} ${name}`) && !value.startsWith("-");
      if (!widens && !keptAttributes.has(name)) element.removeAttribute(name);
    }
    for (const name of [...element.style]) if (!keptStyles.test(name)) element.style.removeProperty(name);
  }
}
