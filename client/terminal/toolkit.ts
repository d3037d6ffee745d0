// All that the chat takes from its terminal library. The build keeps this module packed, so a single run does not parse it.
// The library's own screen is not used, as it clears the scrollback on a resize, and nor is its index, which looks for native addons.

export { Editor, type EditorTheme } from "@earendil-works/pi-tui/dist/components/editor.js";
export { decodePrintableKey, matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
export { StdinBuffer } from "@earendil-works/pi-tui/dist/stdin-buffer.js";
export {
  CURSOR_MARKER,
  FAKE_CURSOR_END,
  FAKE_CURSOR_START,
  type TUI,
} from "@earendil-works/pi-tui/dist/tui.js";
export { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
