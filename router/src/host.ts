import { describeError } from "@myai-relay/client/chat/link-view.ts";
import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import { pause } from "@myai-relay/client/link/emitter.ts";
import type { Link, LinkState } from "@myai-relay/client/link/link.ts";
import { useEffect, useState } from "preact/hooks";
import { language } from "./words.ts";

const pollMillis = 2000;

/** Shows the failure of a request that the user made. */
export function useAttempt(): (request: Promise<unknown>) => Promise<unknown> {
  const { notify } = useScreen();
  return (request) =>
    request.catch((error) => notify({ level: "error", text: describeError(error, language) }));
}

/** Asks the host again and again while the page is in view. The last answer stands through a failure. */
export function usePolled<T>(ask: () => Promise<T>): [T | undefined, (change: Promise<unknown>) => void] {
  const attempt = useAttempt();
  const [value, setValue] = useState<T>();
  const [round, restart] = useState({});
  useEffect(() => {
    const ended = new AbortController();
    const poll = async () => {
      while (!ended.signal.aborted) {
        if (!document.hidden) await ask().then(setValue, () => {});
        await pause(pollMillis, ended.signal);
      }
    };
    void poll();
    return () => ended.abort();
  }, [round]);
  return [value, (change) => void attempt(change).then(() => restart({}))];
}

export function useLinkState(link: Link): LinkState {
  const [state, setState] = useState(link.state);
  useEffect(() => {
    setState(link.state);
    return link.onState(setState);
  }, [link]);
  return state;
}
