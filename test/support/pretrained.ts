/** A small pretrained model that calls tools, for machines that cannot `ollama pull`. */

import { execFile } from "node:child_process";
import { createWriteStream } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createModel, type RealOllama, startRealOllama, toolsDir } from "./real-ollama.ts";

export const PRETRAINED_MODEL = "smollm3:3b";

const SOURCE = "https://huggingface.co/HuggingFaceTB/SmolLM3-3B/resolve/main";
const FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "model-00001-of-00002.safetensors",
  "model-00002-of-00002.safetensors",
];

/** The model's chat format, with thinking off and results in tags. Without `json`, Ollama prints a tool as a Go struct. */
const TEMPLATE = `<|im_start|>system
## Metadata

Reasoning Mode: /no_think

## Custom Instructions

{{ .System }}
{{- if .Tools }}

### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
{{ range .Tools }}{{ json .Function }}
{{ end }}</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>
{{- end }}

<|im_end|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
<think>

</think>
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}
{{- end }}<|im_start|>assistant
<think>

</think>
`;

/** Starts a private Ollama that has the model. The first call downloads 6.2 GB and needs 25 GB of disk. */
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
  await convert(url, dir, "model.gguf");
  await createModel(url, {
    model: PRETRAINED_MODEL,
    dir,
    files: ["model.gguf"],
    template: TEMPLATE,
    // Greedy and bounded, so that runs can be compared and end on a CPU. Ollama 0.24 penalises repeats unless told not to.
    parameters: { temperature: 0, repeat_penalty: 1, num_predict: 200, stop: ["<|im_end|>"] },
  });
  await rm(dir, { recursive: true });
}

/**
 * Ollama runs this architecture but cannot import it. Its tensors are those of a Llama, so Ollama
 * converts it as one, and llama.cpp gives it back its name while it quantises.
 */
async function convert(url: string, dir: string, output: string): Promise<void> {
  const config = JSON.parse(await readFile(join(dir, "config.json"), "utf8"));
  await writeFile(
    join(dir, "config.json"),
    JSON.stringify({ ...config, architectures: ["LlamaForCausalLM"] }),
  );
  const model = "as-llama";
  await createModel(url, { model, dir, files: FILES, template: TEMPLATE });
  const body = JSON.stringify({ model });
  const shown = await (await fetch(`${url}/api/show`, { method: "POST", body })).json();
  const converted = /^FROM (.+)$/m.exec((shown as { modelfile: string }).modelfile)?.[1] ?? "";
  const overrides = [
    "general.architecture=str:smollm3",
    `smollm3.block_count=int:${config.num_hidden_layers}`,
    `smollm3.context_length=int:${config.max_position_embeddings}`,
    `smollm3.embedding_length=int:${config.hidden_size}`,
    `smollm3.feed_forward_length=int:${config.intermediate_size}`,
    `smollm3.attention.head_count=int:${config.num_attention_heads}`,
    `smollm3.attention.head_count_kv=int:${config.num_key_value_heads}`,
    `smollm3.attention.layer_norm_rms_epsilon=float:${config.rms_norm_eps}`,
    `smollm3.rope.freq_base=float:${config.rope_theta}`,
  ].flatMap((override) => ["--override-kv", override]);
  const quantize = join(toolsDir, "llama.cpp", "bin", "llama-quantize");
  await promisify(execFile)(quantize, [...overrides, converted, join(dir, output), "Q4_0"]);
  await fetch(`${url}/api/delete`, { method: "DELETE", body });
}
