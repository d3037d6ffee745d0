import { useState } from "preact/hooks";
import type { Question } from "../../../link/protocol.gen.ts";
import { Button } from "../common/controls.tsx";
import { useScreen } from "../context.ts";

interface Reply {
  picked: string[];
  typed: string;
}

const textOf = ({ picked, typed }: Reply) => [...picked, typed.trim()].filter(Boolean).join(", ");

interface QuestionsProps {
  call: string;
  questions: Question[];
  mayAct: boolean;
}

export function Questions({ call, questions, mayAct }: QuestionsProps) {
  const { words, post, focusComposer } = useScreen();
  const [replies, setReplies] = useState(() => questions.map((): Reply => ({ picked: [], typed: "" })));
  const answers = replies.map(textOf);
  return (
    <form
      class="questions"
      onSubmit={(event) => {
        event.preventDefault();
        post({ type: "answer", call, answers });
        focusComposer();
      }}
    >
      {questions.map((question, index) => (
        <QuestionView
          key={index}
          name={`${call}:${index}`}
          question={question}
          reply={replies[index] as Reply}
          disabled={!mayAct}
          onReply={(reply) => setReplies(replies.with(index, reply))}
        />
      ))}
      <Button look="primary" disabled={!mayAct || answers.includes("")}>
        {words.answer}
      </Button>
    </form>
  );
}

interface QuestionProps {
  name: string;
  question: Question;
  reply: Reply;
  disabled: boolean;
  onReply(reply: Reply): void;
}

function QuestionView({ name, question, reply, disabled, onReply }: QuestionProps) {
  const { words } = useScreen();
  const { multiple, options = [] } = question;
  const pick = (label: string, checked: boolean) => {
    const others = reply.picked.filter((picked) => picked !== label);
    onReply(
      multiple ? { ...reply, picked: checked ? [...others, label] : others } : { picked: [label], typed: "" },
    );
  };
  return (
    <fieldset disabled={disabled}>
      <legend>{question.question}</legend>
      {options.map(({ label, description, preview }) => (
        <label class="option" key={label}>
          <input
            type={multiple ? "checkbox" : "radio"}
            name={name}
            checked={reply.picked.includes(label)}
            onChange={(event) => pick(label, event.currentTarget.checked)}
          />
          <span>
            {label}
            {description && <span class="muted">{description}</span>}
            {preview && <span class="preview">{preview}</span>}
          </span>
        </label>
      ))}
      <input
        class="field"
        aria-label={words.ownAnswer}
        placeholder={words.ownAnswer}
        value={reply.typed}
        onInput={(event) =>
          onReply({ picked: multiple ? reply.picked : [], typed: event.currentTarget.value })
        }
      />
    </fieldset>
  );
}
