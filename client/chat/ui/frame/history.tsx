import type { ComponentChildren } from "preact";
import { Fragment } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Conversation, maxSearchChars } from "../../../link/protocol.gen.ts";
import type { Action, ChatState, Unsent } from "../../port.ts";
import { findConversations } from "../../search.ts";
import { groupTasks, isOpen } from "../../tasks.ts";
import { Button, Confirm, IconButton, LineForm } from "../common/controls.tsx";
import { timeAgo } from "../common/format.ts";
import { Icon } from "../common/icons.tsx";
import { useScreen } from "../context.ts";

const pageRows = 50;

/** One that the host does not have yet has only an ID and a title. */
type Row = Pick<Conversation, "id" | "title"> & Partial<Conversation> & { excerpt?: string; seq?: number };

interface HistoryProps {
  state: ChatState;
  /** Called with the action that shows another conversation. */
  onGo(action: Action): void;
  footer?: ComponentChildren;
}

export function History({ state, onGo, footer }: HistoryProps) {
  const { words, post } = useScreen();
  const [query, setQuery] = useState("");
  const search = (query: string) => {
    setQuery(query);
    post({ type: "search", query });
  };
  useEffect(() => () => post({ type: "search", query: "" }), []);
  const [limit, setLimit] = useState(pageRows);
  const unlisted = state.unsent.filter(
    ({ conversation }) => !state.conversations.some(({ id }) => id === conversation),
  );
  const rows: Row[] = [
    ...unlisted.map(({ conversation, title }) => ({ id: conversation, title })),
    ...state.conversations,
  ];
  const matches = findConversations({ conversations: rows, search: state.search }, query);
  const groups = groupTasks(matches);
  const others = matches.filter(({ task }) => !isOpen(task));
  const { status = "done", more } = state.search ?? {};
  const entries = (shown: Row[]) => (
    <ul>
      {shown.map((conversation) => (
        <Entry
          key={conversation.id}
          conversation={conversation}
          unsent={state.unsent.find((unsent) => unsent.conversation === conversation.id)}
          current={conversation.id === state.conversation}
          onOpen={() => onGo(opening(conversation))}
        />
      ))}
    </ul>
  );
  // Two windows on one folder are one workspace.
  const shared = [...new Map(state.sharedWorkspaces.map((workspace) => [workspace.id, workspace])).values()];
  const none = state.listed ? words.noConversations : words.notListed;
  return (
    <nav class="history" aria-label={words.history}>
      <button type="button" class="row" onClick={() => onGo({ type: "new" })}>
        <Icon name="compose" />
        {words.newChat}
      </button>
      {shared.map(({ id, name, device, folder, worker }) => (
        <button
          key={id}
          type="button"
          class="row"
          title={device}
          onClick={() => onGo({ type: "new", instance: id })}
        >
          <Icon name="folder" />
          <span class="row-label">
            {worker ? words.newTaskIn(name) : words.newChatIn(name)}
            {shared.some((other) => other.name === name && other.id !== id) && (
              <small class="muted">{`${device} · ${folder}`}</small>
            )}
          </span>
        </button>
      ))}
      {(query || state.conversations.length > 0) && (
        <input
          class="field"
          type="search"
          aria-label={words.search}
          placeholder={words.search}
          value={query}
          maxLength={maxSearchChars}
          onInput={(event) => search(event.currentTarget.value)}
        />
      )}
      <div class="history-list">
        {groups.map(({ state, tasks }) => (
          <Fragment key={state}>
            <h2 data-task={state}>
              <span class="dot" />
              {words.taskStates[state]}
            </h2>
            {entries(tasks)}
          </Fragment>
        ))}
        {groups.length > 0 && others.length > 0 && <h2>{words.history}</h2>}
        {entries(others.slice(0, limit))}
        {matches.length === 0 && status === "done" && <p class="muted">{query ? words.noMatches : none}</p>}
        {status !== "done" && (
          <p class={status === "searching" ? "muted late" : "muted"}>{words.searchStatus[status]}</p>
        )}
        {more && <p class="muted">{words.searchStatus.more}</p>}
        {others.length > limit && (
          <Button look="quiet" onClick={() => setLimit(limit + pageRows)}>
            {words.showMore}
          </Button>
        )}
      </div>
      {footer}
    </nav>
  );
}

function opening({ id: conversation, seq }: Row): Action {
  return seq ? { type: "openFound", conversation, seq } : { type: "open", conversation };
}

interface EntryProps {
  conversation: Row;
  unsent?: Unsent;
  current: boolean;
  onOpen(): void;
}

function Entry({
  conversation: { id, title, updatedAt, workspaceName, running, waitsFor, task, excerpt },
  unsent,
  current,
  onOpen,
}: EntryProps) {
  const { words, post } = useScreen();
  const [mode, setMode] = useState<"rename" | "delete">();
  const done = () => setMode(undefined);
  if (mode === "rename") {
    const rename = (name: string) => {
      if (name) post({ type: "rename", conversation: id, title: name });
      done();
    };
    return (
      <li class="entry asking">
        <LineForm label={words.title} submit={words.save} initial={title} onSubmit={rename} onCancel={done} />
      </li>
    );
  }
  const facts = [
    unsent && words.unsent[unsent.status],
    task && !isOpen(task) && words.taskStates[task.state],
    task?.check?.result === "failed" && words.checks.failed,
    workspaceName,
    running && !task
      ? waitsFor
        ? words.taskStates.needs_you
        : words.running
      : updatedAt && timeAgo(updatedAt, words.language),
  ];
  return (
    <li class={current ? "entry current" : "entry"}>
      <button type="button" class="entry-open" aria-current={current} onClick={onOpen}>
        <span>{title || words.newChat}</span>
        <span class="muted">
          {running && !task && <span class="dot pulse" />}
          {facts.filter(Boolean).join(" · ")}
        </span>
        {excerpt && (
          <small class="excerpt" dir="auto">
            {excerpt}
          </small>
        )}
      </button>
      <div class="entry-actions">
        {updatedAt !== undefined && (
          <IconButton icon="edit" label={words.rename} onClick={() => setMode("rename")} />
        )}
        <IconButton icon="trash" label={words.delete} onClick={() => setMode("delete")} />
      </div>
      {mode === "delete" && (
        <Confirm
          question={words.confirmDelete}
          label={words.delete}
          onConfirm={() => post({ type: "delete", conversation: id })}
          onCancel={done}
        />
      )}
    </li>
  );
}
