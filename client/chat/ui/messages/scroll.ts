import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Within this distance of the end, the reader counts as following. */
const followSlack = 24;

/** Keeps a scrolling box at its end while its content grows, until the reader scrolls up. */
export function useFollowing() {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [away, setAway] = useState(false);

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    let lastTop = 0;
    let lastWidth = element.clientWidth;
    const observer = new ResizeObserver(() => {
      // A scroll upwards whose event has not come yet must not be undone.
      onScroll();
      if (following.current) element.scrollTop = element.scrollHeight;
      lastTop = element.scrollTop;
    });
    const onScroll = () => {
      const { scrollTop, scrollHeight, clientHeight, clientWidth } = element;
      if (scrollHeight - scrollTop - clientHeight < followSlack) following.current = true;
      // When a phone is turned, the text flows anew and the browser moves it, not the reader.
      else if (scrollTop < lastTop - 1 && clientWidth === lastWidth) following.current = false;
      lastTop = scrollTop;
      lastWidth = clientWidth;
      setAway(!following.current);
    };
    for (const observed of [element, ...element.children]) observer.observe(observed);
    element.addEventListener("scroll", onScroll, { passive: true });
    // What the reader unfolds must not be scrolled out of sight.
    element.addEventListener("click", ({ target }) => {
      if ((target as Element).closest(".fold-summary")) following.current = false;
    });
    return () => observer.disconnect();
  }, []);

  const toEnd = () => {
    following.current = true;
    box.current?.scrollTo({ top: box.current.scrollHeight });
  };
  const showAt = (element: Element) => {
    element.scrollIntoView();
    const { scrollTop, scrollHeight, clientHeight } = box.current as HTMLDivElement;
    following.current = scrollHeight - scrollTop - clientHeight < 1;
    setAway(!following.current);
  };
  /** Stops following at an element whose start would be out of sight from the end. Says whether it did. */
  const stopAt = (element: Element) => {
    const { lastElementChild: content, clientHeight } = box.current as HTMLDivElement;
    const toBottom =
      (content as Element).getBoundingClientRect().bottom - element.getBoundingClientRect().top;
    if (!following.current || toBottom <= clientHeight) return false;
    showAt(element);
    return true;
  };
  return { box, away, toEnd, showAt, stopAt };
}
