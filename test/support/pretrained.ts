/** A small pretrained model that calls tools, for machines that cannot `ollama pull`. */

import { createWriteStream } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createModel, type RealOllama, startRealOllama, toolsDir } from "./real-ollama.ts";

export const PRETRAINED_MODEL = "smollm2:1.7b";

const SOURCE = "https://huggingface.co/HuggingFaceTB/SmolLM2-1.7B-Instruct/resolve/main";
const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];

/** ChatML, with tools and calls in the form that the model was trained on: a JSON list between tags. */
const TEMPLATE = `<|im_start|>system
{{ .System }}
{{- if .Tools }}

You have access to the following tools:
<tools>[{{ range $i, $tool := .Tools }}{{ if $i }}, {{ end }}{{ $tool }}{{ end }}]</tools>

To call tools, the output MUST strictly adhere to the following format, with no other text:
<tool_call>[{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}}]</tool_call>
{{- end }}<|im_end|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range $i, $call := .ToolCalls }}{{ if $i }}, {{ end }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ end }}
{{- end }}<|im_start|>assistant
`;

/** Starts a private Ollama that has the model. The first call downloads 3.4 GB and needs 12 GB of disk. */
export async function startPretrainedOllama(): Promise<RealOllama> {
  const ollama = await startRealOllama(join(toolsDir, "pretrained"));
  try {
    const { models } = (await (await fetch(`${ollama.url}/api/tags`)).json()) as {
      models: { name: string }[];
    };
    if (!models.some(({ name }) => name === PRETRAINED_MODEL)) await importModel(ollama.url);
    return ollama;
  } catch (error) {
    await ollama.stop();
    throw error;
  }
}

async function importModel(url: string): Promise<void> {
  const dir = join(toolsDir, "pretrained", "download");
  await mkdir(dir, { recursive: true });
  for (const file of FILES) {
    console.error(`Downloading ${SOURCE}/${file}`);
    const response = await fetch(`${SOURCE}/${file}`);
    if (!response.ok || !response.body) throw new Error(`${response.url}: ${response.status}`);
    await pipeline(response.body, createWriteStream(join(dir, file)));
  }
  console.error(`Converting and quantising ${PRETRAINED_MODEL}`);
  await createModel(url, {
    model: PRETRAINED_MODEL,
    dir,
    files: FILES,
    template: TEMPLATE,
    quantize: "q4_K_M",
    // Greedy and bounded, so that runs can be compared and end on a CPU.
    parameters: { temperature: 0, num_predict: 300, stop: ["<|im_end|>", "<|im_start|>"] },
  });
  await rm(dir, { recursive: true });
}
