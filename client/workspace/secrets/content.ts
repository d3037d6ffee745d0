// Finds keys and tokens by their forms. A hit stops work to ask, so only forms that source code lacks are listed.

/** A key with its material, as in a file or a string literal. Code that only names the header passes. */
const privateKeys = [
  /PRIVATE KEY(?: BLOCK)?-----(?:[\s"'`+,]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}[\n\\]n?){0,80}[A-Za-z0-9+/]{40}/,
  /Private-Lines: \d+\s+[A-Za-z0-9+/]{40}/,
  /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
  // A PEM key in base64, as Kubernetes stores it. The header is followed by RSA, EC, OPENSSH or nothing.
  /LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURS|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZBVEU|QUklWQVRFIEtFW)[A-Za-z0-9+/]{80}/,
];

/** By issuer. Keys that are meant to be published, such as Google's for browsers, are not listed. */
const tokens = {
  "1Password": /ops_eyJ[A-Za-z0-9+/]{100}/,
  Anthropic: /sk-ant-[a-z]{3,5}\d\d-[\w-]{80}/,
  AWS: /(?:AKIA|ASIA)[A-Z2-7]{16}\b|(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY)["' :=]{1,6}[A-Za-z0-9+/]{40}/,
  Azure: /AccountKey=(?!Eby8vdM02x)[A-Za-z0-9+/]{86}==/, // The exception is the emulator's published key.
  Databricks: /dapi[a-f0-9]{32}\b/,
  DigitalOcean: /do[opr]_v1_[a-f0-9]{64}/,
  Docker: /dckr_pat_[\w-]{27}/,
  // As git's settings hold the token of any server: in a header, or as the user in an address.
  git: /extra[Hh]eader ?= ?"?(?:AUTHORIZATION|[Aa]uthorization): \w+ [\w+/.-]{20}|https:\/\/[a-f0-9]{40}@/,
  GitHub: /gh[opsur]_[A-Za-z0-9]{36}|github_pat_\w{82}/,
  GitLab: /gl(?:pat|dt|rt|ptt)-[\w-]{20}/,
  Google: /GOCSPX-[\w-]{28}|ya29\.[\w.-]{80}/,
  Grafana: /glsa_[A-Za-z0-9]{32}_[a-f0-9]{8}/,
  Groq: /gsk_[A-Za-z0-9]{52}/,
  "Hugging Face": /hf_[A-Za-z0-9]{34}\b/,
  Linear: /lin_api_[A-Za-z0-9]{40}/,
  npm: /npm_[A-Za-z0-9]{36}\b/,
  OpenAI: /sk-(?:proj|svcacct|admin)-[\w-]{40}|sk-[A-Za-z0-9]{48}\b/,
  OpenRouter: /sk-or-v1-[a-f0-9]{64}/,
  PyPI: /pypi-AgE[\w-]{60}/,
  RubyGems: /rubygems_[a-f0-9]{48}/,
  SendGrid: /SG\.[\w-]{22}\.[\w-]{43}/,
  Shopify: /shp(?:at|ca|pa|ss)_[a-f0-9]{32}/,
  Slack:
    /(?:xox[abeprs]|xapp-\d)-[A-Z0-9]{8,14}-[\w-]{20}|hooks\.slack\.com\/services\/T\w{8,12}\/B\w{8,12}\/\w{24}/,
  Stripe: /[rs]k_live_[A-Za-z0-9]{24}/,
  Tailscale: /tskey-[a-z]{3,7}-\w{8,20}-\w{20}/,
  Vault: /hv[bs]\.[\w-]{80}/,
};

const anyOf = (patterns: RegExp[]) => patterns.map(({ source }) => source).join("|");
const privateKey = new RegExp(anyOf(privateKeys));
/** A token starts a word, or follows an escape such as `\n` in a string. */
const token = new RegExp(`(?:\\b|\\\\[nt])(?:${anyOf(Object.values(tokens))})`, "g");
const addressWithPassword = /:\/\/[\w.%+-]{0,64}:([\w.%+!*~=-]{12,128})@([\w.-]{1,253})/g;

/** What documents write in place of a real value. */
const placeholder = /example|placeholder|redacted|your[_-]|x{6}|0{8}/i;
const localHost = /^(?:localhost|127\.[\d.]+|[\w-]+)$|(?:^|\.)(?:example(?:\.\w+)?|test|invalid)$/i;

/** Every secret matches one of these. */
export const secretForms = [privateKey, token, addressWithPassword];
export const contentPatterns = [...secretForms, placeholder, localHost];

/** A zip file that starts with the host's database, as a backup does. It also holds the host's keys. */
function isHostBackup(bytes: Buffer): boolean {
  return bytes[0] === 0x50 && /^PK.{28}relay\.db/s.test(bytes.toString("latin1", 0, 38));
}

/** Whether a text, or a file's bytes, hold a private key, a service's token, or an address with its password. */
export function holdsSecret(content: string | Buffer): boolean {
  if (typeof content !== "string" && isHostBackup(content)) return true;
  // Every form is ASCII, which UTF-16 writes with zero bytes between, and other encodings as it is.
  const text =
    typeof content === "string" ? content.replaceAll("\0", "") : withoutZeros(content).toString("latin1");
  if (privateKey.test(text)) return true;
  for (const found of text.match(token) ?? []) if (!placeholder.test(found)) return true;
  // `matchAll` copies its pattern, which costs more than the search of a short file.
  if (text.search(addressWithPassword) < 0) return false;
  for (const [, password = "", host = ""] of text.matchAll(addressWithPassword))
    if (looksGenerated(password) && !localHost.test(host)) return true;
  return false;
}

/** `replaceAll` would first list every zero, which for a large file takes many times the file's size. */
function withoutZeros(bytes: Buffer): Buffer {
  if (!bytes.includes(0)) return bytes;
  const kept = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte) kept[length++] = byte;
  }
  return kept.subarray(0, length);
}

function looksGenerated(password: string): boolean {
  return (
    /\d/.test(password) && /[a-z]/i.test(password) && !/passw/i.test(password) && !placeholder.test(password)
  );
}
