import { useEffect, useRef } from "preact/hooks";

/** While something covers the conversation, the browser's Back button closes that instead of leaving the site. */
export function useBackButton(covered: boolean, uncover: () => void, enabled = false): void {
  const latest = useRef(uncover);
  latest.current = uncover;
  useEffect(() => {
    if (!enabled || !covered) return undefined;
    // An entry that is left over from the last time is used again. Going back by script would race the next one.
    if (!history.state?.covered) history.pushState({ ...history.state, covered }, "");
    const onBack = () => latest.current();
    addEventListener("popstate", onBack);
    return () => removeEventListener("popstate", onBack);
  }, [covered, enabled]);
}
