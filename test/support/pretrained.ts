/** Small pretrained models that call tools, for machines that cannot `ollama pull`. */

import { execFile } from "node:child_process";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createModel, type RealOllama, startRealOllama, toolsDir, weightsOf } from "./real-ollama.ts";

/** The name under which `startPretrainedOllama` serves SmolLM3. */
export const PRETRAINED_MODEL = "smollm3:3b";

/** Each key is llama.cpp's name for the architecture. `metadata` is what sets it apart from a Llama. */
export const PRETRAINED = {
  smollm3: { repository: "HuggingFaceTB/SmolLM3-3B", metadata: [] },
  granite: {
    repository: "ibm-granite/granite-3.3-2b-instruct",
    metadata: [
      "tokenizer.ggml.pre=str:refact",
      "granite.attention.scale=float:0.015625",
      "granite.embedding_scale=float:12",
      "granite.logit_scale=float:8",
      "granite.residual_scale=float:0.22",
    ],
  },
};

export type PretrainedName = keyof typeof PRETRAINED;

const MODELS_DIR = join(toolsDir, "models");
const FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "model-00001-of-00002.safetensors",
  "model-00002-of-00002.safetensors",
];

/** SmolLM3's chat format, with thinking off and results in tags. Without `json`, Ollama prints a tool as a Go struct. */
const OLLAMA_TEMPLATE = `<|im_start|>system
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

/** Starts a private Ollama that has SmolLM3. The first call may have to make its weights. */
export async function startPretrainedOllama(): Promise<RealOllama> {
  const ollama = await startRealOllama(join(toolsDir, "pretrained"));
  try {
    const { models } = (await (await fetch(`${ollama.url}/api/tags`)).json()) as {
      models: { name: string }[];
    };
    if (models.some(({ name }) => name === PRETRAINED_MODEL)) return ollama;
    await pretrainedWeights("smollm3");
    await createModel(ollama.url, {
      model: PRETRAINED_MODEL,
      dir: MODELS_DIR,
      files: ["smollm3.gguf"],
      template: OLLAMA_TEMPLATE,
      // Greedy and bounded, so that runs can be compared and end on a CPU. Ollama 0.24 penalises repeats unless told not to.
      parameters: { temperature: 0, repeat_penalty: 1, num_predict: 200, stop: ["<|im_end|>"] },
    });
    return ollama;
  } catch (error) {
    await ollama.stop();
    throw error;
  }
}

/** Returns the path of a model's Q4_0 GGUF file. The first call downloads about 6 GB and needs 25 GB of disk. */
export async function pretrainedWeights(name: PretrainedName): Promise<string> {
  const weights = join(MODELS_DIR, `${name}.gguf`);
  if (existsSync(weights)) return weights;
  const dir = join(MODELS_DIR, name);
  await mkdir(dir, { recursive: true });
  for (const file of FILES) {
    const url = `https://huggingface.co/${PRETRAINED[name].repository}/resolve/main/${file}`;
    if (!existsSync(join(dir, file))) await download(url, join(dir, file));
  }
  console.error(`Converting and quantising ${name}`);
  const ollama = await startRealOllama(join(dir, "ollama"));
  await rename(await convert(ollama.url, name, dir).finally(ollama.stop), weights);
  await rm(dir, { recursive: true });
  return weights;
}

async function download(url: string, path: string): Promise<void> {
  console.error(`Downloading ${url}`);
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${response.url}: ${response.status}`);
  await pipeline(response.body, createWriteStream(`${path}.part`));
  await rename(`${path}.part`, path);
}

/**
 * Ollama runs these architectures but cannot import them. Their tensors are those of a Llama, so
 * Ollama converts each as one, and llama.cpp gives it back its name while it quantises.
 */
async function convert(url: string, name: PretrainedName, dir: string): Promise<string> {
  const config = JSON.parse(await readFile(join(dir, "config.json"), "utf8"));
  await writeFile(
    join(dir, "config.json"),
    JSON.stringify({ ...config, architectures: ["LlamaForCausalLM"] }),
  );
  const model = "as-llama";
  await createModel(url, { model, dir, files: FILES, template: "{{ .Prompt }}" });
  const overrides = [
    `general.architecture=str:${name}`,
    `${name}.block_count=int:${config.num_hidden_layers}`,
    `${name}.context_length=int:${config.max_position_embeddings}`,
    `${name}.embedding_length=int:${config.hidden_size}`,
    `${name}.feed_forward_length=int:${config.intermediate_size}`,
    `${name}.attention.head_count=int:${config.num_attention_heads}`,
    `${name}.attention.head_count_kv=int:${config.num_key_value_heads}`,
    `${name}.attention.layer_norm_rms_epsilon=float:${config.rms_norm_eps}`,
    `${name}.rope.freq_base=float:${config.rope_theta}`,
    ...PRETRAINED[name].metadata,
  ].flatMap((override) => ["--override-kv", override]);
  const quantize = join(toolsDir, "llama.cpp", "bin", "llama-quantize");
  const output = join(dir, "model.gguf");
  await promisify(execFile)(quantize, [...overrides, await weightsOf(url, model), output, "Q4_0"]);
  return output;
}
