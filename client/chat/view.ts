import type { ChatState, ChatUpdate, Item, StreamedField } from "./port.ts";

/** How much of a running command's output a card keeps. */
const maxOutputChars = 32_768;

const initialState: ChatState = {
  can: {
    insert: false,
    openFile: false,
    openDiff: false,
    autoAttach: false,
    mentions: false,
    handOver: false,
    transfer: false,
    saveToWorkspace: false,
  },
  link: { state: "connecting" },
  conversations: [],
  listed: false,
  search: null,
  found: null,
  unsent: [],
  conversation: "",
  loading: true,
  hasEarlier: false,
  phase: "idle",
  phaseDetail: "",
  asking: false,
  turnRequest: null,
  mayAct: true,
  refusal: "",
  workspace: null,
  task: null,
  sharedWorkspaces: [],
  model: "",
  models: [],
  window: null,
  mode: "ask",
  debate: false,
  replacing: false,
  draft: "",
  chips: [],
  autoAttach: false,
  waiting: [],
  approvals: [],
  background: [],
  codebase: { paths: [], progress: null },
  commands: [],
  project: null,
  review: null,
  changeReview: null,
  restorePreview: null,
  fetched: null,
  phone: null,
  handedTo: [],
};

/**
 * The sum of all updates so far. The controller and each screen keep one.
 * The state and each item are replaced, never changed, so screens can compare them by identity.
 */
export class View {
  state = initialState;
  items: Item[] = [];
  private byKey = new Map<string, Item>();

  item(key: string): Item | undefined {
    return this.byKey.get(key);
  }

  apply(update: ChatUpdate): void {
    switch (update.type) {
      case "snapshot":
        this.state = update.state;
        this.reset(update.items);
        break;
      case "state":
        this.state = { ...this.state, ...update.patch };
        break;
      case "items":
        this.reset(update.items);
        break;
      case "put":
        this.put(update.item, update.before);
        break;
      case "remove": {
        const removed = new Set(update.keys);
        for (const key of removed) this.byKey.delete(key);
        this.items = this.items.filter(({ key }) => !removed.has(key));
        break;
      }
      case "append":
        this.append(update.key, update.field, update.text);
        break;
    }
  }

  private reset(items: Item[]): void {
    this.items = [...items];
    this.byKey = new Map(items.map((item) => [item.key, item]));
  }

  private put(item: Item, before?: string): void {
    const old = this.byKey.get(item.key);
    const next = before === undefined ? undefined : this.byKey.get(before);
    // What changes is near the end, so these searches are short.
    if (old) this.items[this.items.lastIndexOf(old)] = item;
    else if (next) this.items.splice(this.items.lastIndexOf(next), 0, item);
    else this.items.push(item);
    this.byKey.set(item.key, item);
  }

  private append(key: string, field: StreamedField, text: string): void {
    const item = this.byKey.get(key);
    if (item?.kind === "answer" && (field === "text" || field === "thinking"))
      this.put({ ...item, [field]: item[field] + text });
    if (item?.kind === "debate" && (field === "for" || field === "against"))
      this.put({ ...item, [field]: { ...item[field], text: item[field].text + text } });
    if (item?.kind === "tool") this.put({ ...item, output: (item.output + text).slice(-maxOutputChars) });
  }
}
