/** Keeps `root` within what an on-screen keyboard leaves visible. Phones lay the keyboard over the page. */
export function stayAboveKeyboard(root: HTMLElement): void {
  const viewport = visualViewport;
  if (!viewport) return;
  const fit = () => {
    const covered = viewport.scale < 1.01 && document.documentElement.clientHeight - viewport.height > 1;
    root.classList.toggle("above-keyboard", covered);
    root.style.top = covered ? `${viewport.offsetTop}px` : "";
    root.style.height = covered ? `${viewport.height}px` : "";
  };
  viewport.addEventListener("resize", fit);
  viewport.addEventListener("scroll", fit);
}
