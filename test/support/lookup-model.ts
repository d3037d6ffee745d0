/**
 * A generated Llama of one layer that always says the same thing, so that real Ollama can be tested
 * deterministically. Its attention and MLP weights are zero and its embeddings one-hot, which leaves
 * a table from each token to the next. Each piece of a reply is a single token.
 */

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createModel } from "./real-ollama.ts";

const WIDTH = 64;
const END = "<|end|>";
const AFTER_USER = "<|after_user|>";
const AFTER_TOOL = "<|after_tool|>";
/** Stands for every token that is no piece, such as the last of a prefill. */
const ANY_BYTE = "";

export interface LookupModel {
  name: string;
  /** The pieces of its reply to a message, and to a tool's result. No piece may occur twice. */
  afterUser: string[];
  afterTool: string[];
  /** Its second choice of reply to a message, which it gives only if the server's grammar forbids the first. */
  underGrammar?: string;
  /** The pieces with which it continues a prefill. It repeats them until the server stops it. */
  afterPrefill?: string[];
  /** Whether its template knows tools, which makes Ollama parse its calls. */
  tools: boolean;
  window: number;
}

export async function createLookupModel(url: string, model: LookupModel): Promise<void> {
  const chains = chainsOf(model);
  const pieces = [...new Set(chains.flatMap(({ tokens }) => tokens))].filter((token) => token !== ANY_BYTE);
  const vocabulary = [...byteTokens(), "ĀĀ", ...pieces];
  const files = {
    "config.json": JSON.stringify(config(vocabulary, model.window)),
    "tokenizer.json": JSON.stringify(tokenizer(vocabulary, pieces)),
    "tokenizer_config.json": JSON.stringify({ eos_token: END, add_bos_token: false }),
    "model.safetensors": safetensors(weights(vocabulary, pieces, chains)),
  };
  const dir = await mkdtemp(join(tmpdir(), "myai-model-"));
  try {
    for (const [name, content] of Object.entries(files)) await writeFile(join(dir, name), content);
    const parameters = { temperature: 0, repeat_penalty: 1, num_thread: 1 };
    await createModel(url, {
      model: model.name,
      dir,
      files: Object.keys(files),
      template: template(model),
      parameters,
    });
  } finally {
    await rm(dir, { recursive: true });
  }
}

/** Tokens that follow each other. Where two chains part, the stronger wins. */
interface Chain {
  tokens: string[];
  strength: number;
}

function chainsOf({ afterUser, afterTool, underGrammar, afterPrefill }: LookupModel): Chain[] {
  const chains = [
    { tokens: [AFTER_USER, ...afterUser, END], strength: 10 },
    { tokens: [AFTER_TOOL, ...afterTool, END], strength: 10 },
  ];
  if (underGrammar) chains.push({ tokens: [AFTER_USER, underGrammar, END], strength: 5 });
  if (afterPrefill) chains.push({ tokens: [ANY_BYTE, ...afterPrefill, ...afterPrefill], strength: 10 });
  return chains;
}

/** Ends the prompt with the token that starts the right reply. */
function template({ tools }: LookupModel): string {
  const calls = `{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}`;
  // In the prompted format a result comes as a message of the user's that starts with a tag.
  const isResult = `or (eq .Role "tool") (eq (printf "%.15s" .Content) "<tool_response>")`;
  const message = `{{ .Content }}${tools ? calls : ""}{{ if ${isResult} }}${AFTER_TOOL}{{ else if ne .Role "assistant" }}${AFTER_USER}{{ end }}`;
  return `${tools ? "{{ range .Tools }}{{ .Function.Name }} {{ end }}" : ""}{{ range .Messages }}${message}{{ end }}`;
}

/** The same template for llama.cpp, which works out the format of calls from how it renders them. */
export const JINJA_TEMPLATE = [
  "{% if tools %}{% for tool in tools %}{{ tool.function.name }} {% endfor %}{% endif %}",
  "{% for message in messages %}<{{ message.role }}>{{ message.content or '' }}",
  "{% for call in message.tool_calls or [] %}",
  '<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>',
  `{% endfor %}${END}{% endfor %}`,
  `{% if add_generation_prompt %}<assistant>{{ '${AFTER_TOOL}' if messages[-1].role == 'tool' else '${AFTER_USER}' }}{% endif %}`,
].join("");

function config(vocabulary: string[], window: number) {
  return {
    architectures: ["LlamaForCausalLM"],
    vocab_size: vocabulary.length,
    max_position_embeddings: window,
    hidden_size: WIDTH,
    intermediate_size: WIDTH,
    num_hidden_layers: 1,
    num_attention_heads: 1,
    num_key_value_heads: 1,
    rms_norm_eps: 1e-5,
  };
}

/** The 256 bytes as byte-level BPE spells them. */
function byteTokens(): string[] {
  let unprintable = 0;
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCodePoint(printable ? byte : 256 + unprintable++);
  });
}

function tokenizer(vocabulary: string[], pieces: string[]) {
  const entries = vocabulary.map((content, id) => ({ id, content, special: content === END }));
  const plain = entries.slice(0, -pieces.length).map(({ content, id }) => [content, id]);
  return {
    added_tokens: entries.slice(-pieces.length),
    // The loader wants at least one merge.
    model: { type: "BPE", vocab: Object.fromEntries(plain), merges: ["Ā Ā"] },
  };
}

interface Tensor {
  shape: number[];
  values: Float32Array;
}

function tensor(shape: number[], fill = 0): Tensor {
  return { shape, values: new Float32Array(shape.reduce((a, b) => a * b)).fill(fill) };
}

function weights(vocabulary: string[], pieces: string[], chains: Chain[]): Record<string, Tensor> {
  const embeddings = tensor([vocabulary.length, WIDTH]);
  const output = tensor([vocabulary.length, WIDTH]);
  // Each piece has a dimension of its own. All other tokens share the first.
  const dimension = (token: string) => pieces.indexOf(token) + 1;
  for (const [id, token] of vocabulary.entries()) embeddings.values[id * WIDTH + dimension(token)] = 1;
  for (const { tokens, strength } of chains) {
    for (const [i, next] of tokens.slice(1).entries()) {
      output.values[vocabulary.indexOf(next) * WIDTH + dimension(tokens[i] ?? ANY_BYTE)] = strength;
    }
  }
  const attention = ["q", "k", "v", "o"].map((name) => `self_attn.${name}_proj`);
  const mlp = ["gate", "up", "down"].map((name) => `mlp.${name}_proj`);
  const zeros = [...attention, ...mlp].map((name) => [
    `model.layers.0.${name}.weight`,
    tensor([WIDTH, WIDTH]),
  ]);
  return {
    "model.embed_tokens.weight": embeddings,
    "lm_head.weight": output,
    "model.norm.weight": tensor([WIDTH], 1),
    "model.layers.0.input_layernorm.weight": tensor([WIDTH], 1),
    "model.layers.0.post_attention_layernorm.weight": tensor([WIDTH], 1),
    ...Object.fromEntries(zeros),
  };
}

function safetensors(tensors: Record<string, Tensor>): Buffer {
  const header: Record<string, unknown> = {};
  let offset = 0;
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    header[name] = { dtype: "F32", shape, data_offsets: [offset, offset + values.byteLength] };
    offset += values.byteLength;
  }
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([
    length,
    json,
    ...Object.values(tensors).map(({ values }) => Buffer.from(values.buffer)),
  ]);
}
