// myai-agent endpoint
import { resolve } from "node:path";
import { defaultListen, Endpoint } from "../endpoint/endpoint.ts";
import { endpointProblem } from "../endpoint/problems.ts";
import type { Link } from "../link/link.ts";
import { describeProblem, ProblemError } from "../link/problems.ts";
import { defaultStateDir } from "../workspace/access/state-folders.ts";
import { createLink, loadProxy } from "./connect.ts";
import { language } from "./language.ts";
import { parseFlags } from "./options.ts";
import { cliWords } from "./words.ts";
import { oneLine, write } from "./write.ts";

const en = {
  usage: `Usage: myai-agent endpoint [--listen ${defaultListen}] [--key KEY]

Opens a port that behaves as the model server of your host, through the encrypted link.
Point any Ollama, OpenAI or Anthropic client at it. Ctrl+C closes it.

  --listen ADDRESS   where to listen; an address beyond loopback needs a key
  --key KEY          what programs must give as their API key (or set MYAI_ENDPOINT_KEY)
  --connect LINK     pair, with the string that "myai-relay pair" prints; needed once
  --name NAME        this device's name, when it pairs
  --state-dir DIR    where the pairing is kept
`,
  stray: (word: string) =>
    `"myai-agent endpoint" takes no ${word}. To send a prompt that starts with this word, put "--" before it.`,
  listening: (url: string) => `The endpoint is listening on ${url}`,
  unencrypted:
    "Programs on other machines reach this port at this machine's network address, without encryption: use it on a network that you trust.",
  connected: (host: string) => `Connected to ${host}.`,
  offline: (cause: string) => `${cause} The endpoint keeps trying.`,
};

const fr: typeof en = {
  usage: `Utilisation : myai-agent endpoint [--listen ${defaultListen}] [--key CLÉ]

Ouvre un port qui se comporte comme le serveur de modèles de votre hôte, par la liaison chiffrée.
Indiquez-le à tout client Ollama, OpenAI ou Anthropic. Ctrl+C le ferme.

  --listen ADRESSE     où écouter ; une adresse hors de la boucle locale demande une clé
  --key CLÉ            ce que les programmes doivent donner comme clé d’API (ou MYAI_ENDPOINT_KEY)
  --connect LIEN       s’associer, avec la chaîne qu’affiche « myai-relay pair » ; une seule fois
  --name NOM           le nom de cet appareil, quand il s’associe
  --state-dir DOSSIER  où est gardée l’association
`,
  stray: (word) =>
    `« myai-agent endpoint » ne prend pas ${word}. Pour une demande qui commence par ce mot, mettez « -- » devant.`,
  listening: (url) => `Le point d’accès écoute sur ${url}`,
  unencrypted:
    "Les programmes d’autres machines joignent ce port à l’adresse réseau de cette machine, sans chiffrement : réservez-le à un réseau de confiance.",
  connected: (host) => `Connecté à ${host}.`,
  offline: (cause) => `${cause} Le point d’accès continue d’essayer.`,
};

const words = { en, fr }[language];

export async function run(args: string[], stopped: Promise<void>): Promise<void> {
  const { values, positionals } = parseFlags(args, {
    listen: { type: "string" },
    key: { type: "string" },
    connect: { type: "string" },
    name: { type: "string" },
    "state-dir": { type: "string" },
    help: { type: "boolean", short: "h" },
  });
  if (values.help) return write(process.stdout, words.usage);
  if (positionals.length > 0) throw new Error(words.stray(JSON.stringify(positionals[0])));

  const stateDir = resolve(values["state-dir"] ?? defaultStateDir("myai-agent"));
  const link = createLink(stateDir, (await loadProxy())?.platform, values.name);
  const key = values.key ?? (process.env.MYAI_ENDPOINT_KEY || undefined);
  // The port comes first, so that a mistake in it does not use up a connection string.
  const endpoint = await Endpoint.open(link, { listen: values.listen ?? defaultListen, key, language });
  const serve = async () => {
    await (values.connect === undefined ? link.start() : link.pair(values.connect));
    await follow(link, () => announce(endpoint));
  };
  try {
    await Promise.race([serve(), stopped]);
  } finally {
    await endpoint.close();
  }
}

function announce({ url, isExposed }: Endpoint): void {
  const settings = [`OLLAMA_HOST=${url}`, `OPENAI_BASE_URL=${url}/v1`, `ANTHROPIC_BASE_URL=${url}`];
  write(process.stdout, `${words.listening(url)}\n${settings.map((line) => `  ${line}\n`).join("")}`);
  if (isExposed) write(process.stderr, `${words.unencrypted}\n`);
}

/** Says when the host comes and goes, and rejects once it will never serve this device. `onKnown` runs once it may. */
function follow(link: Link, onKnown: () => void): Promise<never> {
  let shown: string | undefined;
  const show = (line: string) => {
    if (shown === undefined) onKnown();
    if (line !== shown) write(process.stderr, `${oneLine(line)}\n`);
    shown = line;
  };
  return new Promise((_, reject) => {
    const judge = () => {
      const { state } = link;
      if (state.kind === "unpaired") reject(new Error(cliWords.notPaired));
      else if (state.kind === "refused") reject(new ProblemError(state.problem));
      else if (state.kind === "offline") show(words.offline(describeProblem(state.problem, language)));
      else if (state.kind === "connected" && state.welcome.device.guest)
        reject(endpointProblem("endpoint_not_for_guests"));
      else if (state.kind === "connected") show(words.connected(state.welcome.host));
    };
    link.onState(judge);
    judge();
  });
}
