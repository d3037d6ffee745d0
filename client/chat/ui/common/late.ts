import { useEffect, useState } from "preact/hooks";

/** Returns a hook that gives a module once it has been fetched. Without a network it gives nothing, and the next use tries again. */
export function lateModule<Module>(load: () => Promise<Module>): (wanted?: boolean) => Module | undefined {
  let known: Module | undefined;
  return (wanted = true) => {
    const [loaded, setLoaded] = useState(known);
    useEffect(() => {
      if (loaded || !wanted) return;
      load().then(
        (module) => {
          known = module;
          setLoaded(module);
        },
        () => {},
      );
    }, [loaded, wanted]);
    return loaded;
  };
}
