// Loaded when the first code block appears: the grammars outweigh the rest of the page.

import { common, createLowlight } from "lowlight";
import type { ComponentChildren } from "preact";

const lowlight = createLowlight(common);

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

export function highlight(code: string, language: string): ComponentChildren {
  return lowlight.registered(language) ? toElements(lowlight.highlight(language, code).children) : code;
}

function toElements(nodes: Nodes): ComponentChildren {
  return nodes.map((node) => {
    if (node.type !== "element") return node.type === "text" && node.value;
    return <span class={(node.properties.className as string[]).join(" ")}>{toElements(node.children)}</span>;
  });
}
