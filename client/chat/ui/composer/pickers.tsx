import { modelTraits } from "../../model-traits.ts";
import { mayChooseMode, modes } from "../../offers.ts";
import type { ChatState } from "../../port.ts";
import { Icon } from "../common/icons.tsx";
import { useScreen } from "../context.ts";

export function ModePicker({ state }: { state: ChatState }) {
  const { mode } = state;
  const { words, post } = useScreen();
  const options = modes.map((value) => {
    const disabled = value !== mode && !mayChooseMode(state, value);
    return {
      value,
      disabled,
      text: `${words.modes[value]} · ${disabled ? words.onlyAtWorkspace : words.modeHints[value]}`,
    };
  });
  return (
    <div class="mode" data-mode={mode} title={words.modeHints[mode]}>
      <Picker
        label={words.mode}
        shown={words.modes[mode]}
        value={mode}
        options={options}
        onChoose={(chosen) => post({ type: "setMode", mode: chosen })}
      />
    </div>
  );
}

export function ModelPicker({ state: { model, models, link } }: { state: ChatState }) {
  const { words, post } = useScreen();
  const shown = model || words.model;
  const options = models.map((info) => ({
    value: info.name,
    text: [info.name, ...modelTraits(info, words)].join(" · "),
  }));
  if (!models.some(({ name }) => name === model)) options.unshift({ value: model, text: shown });
  return (
    <div class="model">
      <Picker
        label={words.model}
        shown={shown}
        value={model}
        options={options}
        onFocus={() => link.state === "connected" && post({ type: "listModels" })}
        onChoose={(chosen) => post({ type: "setModel", model: chosen })}
      />
    </div>
  );
}

interface PickerProps<T> {
  label: string;
  shown: string;
  value: T;
  options: { value: T; text: string; disabled?: boolean }[];
  onFocus?(): void;
  onChoose(value: T): void;
}

/** A native list, laid unseen over a label that is only as wide as the chosen name. */
function Picker<T extends string>({ label, shown, value, options, onFocus, onChoose }: PickerProps<T>) {
  return (
    <span class="pill picker">
      <span aria-hidden="true">{shown}</span>
      <Icon name="chevron" />
      <select
        aria-label={label}
        value={value}
        onFocus={onFocus}
        onChange={({ currentTarget: select }) => {
          const chosen = select.value as T;
          // The list shows the choice once it is in force.
          select.value = value;
          onChoose(chosen);
        }}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value} disabled={option.disabled}>
            {option.text}
          </option>
        ))}
      </select>
    </span>
  );
}
