// The build keeps this module packed, so a single run does not parse these libraries.

export { common, createLowlight } from "lowlight";
export { encodeQR } from "qr";
export { type Block, GrowingText, parseBlocks } from "../../chat/ui/text/blocks.ts";
