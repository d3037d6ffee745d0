export const en = {
  // The link
  pairPrompt: "Paste the connection string that “myai-relay” or “myai-relay pair” prints on the host.",
  alreadyConnected: (host: string) => `Already connected to ${host}.`,
  pairAnotherHost: "Connect to another host…",
  forgetQuestion: "Forget the saved connection?",
  forgetDetail:
    "Every window disconnects, and connecting again takes a connection string. Your conversations stay on the host.",
  forget: "Forget",
  nothingToForget: "There is no saved connection.",
  secretsUnreadable: (cause: string) =>
    `The saved connection cannot be read (${cause}): unlock the system’s keyring, then run Connect.`,

  // The window
  offerSidebar:
    "My_AI Relay can sit in the secondary sidebar, so that the chat and your files show side by side. Choose “New Secondary Side Bar Entry” in the list that opens.",
  moveChat: "Move the chat…",
  untrusted: "The tools are off in Restricted Mode: trust this workspace first.",
  noFolder: "This needs a workspace: open a folder first.",
  openSettings: "Open settings",

  // Files
  attach: "Attach",
  autoAttachOn: "The active file is attached to each message.",
  autoAttachOff: "The active file is no longer attached.",
  noSelection: "Nothing is selected: select some text in an editor first.",
  noActiveFile: "No file is active: open one first.",
  noEditor: "There is nowhere to insert this: put the cursor in a file that can be edited.",
  fileMissing: (path: string) => `${path} is not on this machine, or no longer exists.`,

  // @codebase
  attachFolder: "Attach folder as @codebase",
  subfolder: "A subfolder…",
  nothingAttached: "No folder is attached as @codebase yet.",
  indexed: (files: number) => `@codebase is up to date, with ${files} ${files === 1 ? "file" : "files"}.`,
  showSkipped: (files: number) => `Show ${files} left out`,

  // Approvals
  showInChat: "Show in chat",
  tooLongForModal: "It is too long to show here in full. Read it and answer in the chat.",
  settled: "This call no longer waits for an answer.",
  noText: "(This version is binary or very large, or no copy of it was kept.)",
  noDiff: "There is no diff to open: the call was settled, or its file is too large.",
  proposedChange: (file: string) => `${file} (proposed change)`,
  badRule: (cause: string) => `${cause} Until this is fixed in the settings, every tool is refused.`,
  noSavedRules: "No rule is saved for this workspace.",
  pickRules: "Choose the rules to remove",

  // The model in other programs
  endpointName: "My_AI Relay endpoint",
  endpointOn: (url: string) => `Ollama, OpenAI and Anthropic clients can use your home model at ${url}`,
  clickToTurnOff: "Click to close the endpoint.",
  copyAddress: "Copy the address",
  completionOn: "Inline completion is on.",
  completionOff: "Inline completion is off.",
  completionFailed: (cause: string) => `Inline completion: ${cause}`,

  // Sharing
  shareTitle: "Share this workspace",
  shareHint: "These devices may start conversations here and answer approvals",
  noDevices: "No other device is paired: run “Pair a phone” first.",
  unknownDevices: (names: string) =>
    `This workspace is not shared with ${names}: the name fits no paired device, or several, or meant one that was revoked.`,
  chooseDevices: "Choose devices…",
};
