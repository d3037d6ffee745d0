/** The tool with which the model keeps its to-do list. */
export const todoTool = "set_todos";

export interface Todo {
  text: string;
  done: boolean;
}

/** The list in a call's arguments, which may be anything if the host rejected them. */
export function todosOf(args: unknown): Todo[] {
  const { open, done } = Object(args);
  const items = (texts: unknown, done: boolean) =>
    Array.isArray(texts) ? texts.map((text) => ({ text: String(text), done })) : [];
  return [...items(done, true), ...items(open, false)];
}

export function todoLine({ text, done }: Todo): string {
  return `${done ? "☑" : "☐"} ${text}`;
}

export function todoProgress(todos: Todo[]): string {
  return `${todos.filter(({ done }) => done).length}/${todos.length}`;
}
