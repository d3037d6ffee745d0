/** Safari ends a composition before the Enter that confirms it, and marks that key 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** An on-screen keyboard has no Shift+Enter, so there Enter breaks the line and the button sends. */
export function isSendKey(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !isComposing(event) && !keyboardIsOnScreen();
}

function keyboardIsOnScreen(): boolean {
  const smallestKeyboard = 150;
  if (!visualViewport) return false;
  return (
    document.documentElement.clientHeight - visualViewport.height * visualViewport.scale > smallestKeyboard
  );
}

export function fitToText(area: HTMLTextAreaElement | null): void {
  if (!area) return;
  area.style.height = "auto";
  area.style.height = `${area.scrollHeight}px`;
}
