import { defineProblems } from "../../link/wording.ts";

/** What is amiss in a project's .claude folder. A screen shows the file and the line before each. */
export const claudeProblem = defineProblems({
  key_not_map: {
    en: "“{key}” must be a set of keys and values.",
    fr: "« {key} » doit être un ensemble de clés et de valeurs.",
  },
  key_not_text: {
    en: "“{key}” must be text.",
    fr: "« {key} » doit être du texte.",
  },
  key_not_flag: {
    en: "“{key}” must be true or false.",
    fr: "« {key} » doit valoir true ou false.",
  },
  key_not_name: {
    en: "“{key}” must be up to 64 letters, digits and hyphens.",
    fr: "« {key} » doit compter au plus 64 lettres, chiffres et tirets.",
  },
  key_not_pattern: {
    en: "“{key}” is not a valid regular expression.",
    fr: "« {key} » n’est pas une expression régulière valide.",
  },
  key_not_command: {
    en: "“{key}” must be a shell command.",
    fr: "« {key} » doit être une commande shell.",
  },
  key_not_seconds: {
    en: "“{key}” must be a number of seconds.",
    fr: "« {key} » doit être un nombre de secondes.",
  },
  key_with_braces: {
    en: "“{key}” takes patterns as in .gitignore, which has no braces: list each one.",
    fr: "« {key} » prend des motifs comme dans .gitignore, sans accolades : listez-les un par un.",
  },
  key_without_hooks: {
    en: "“{key}” needs a list named “hooks” beside its matcher.",
    fr: "« {key} » demande une liste nommée « hooks » à côté de son matcher.",
  },
  key_unhonoured: {
    en: "“{key}” has no effect here.",
    fr: "« {key} » est sans effet ici.",
  },
  file_not_map: {
    en: "The file must be a set of keys and values.",
    fr: "Le fichier doit être un ensemble de clés et de valeurs.",
  },
  json_invalid: {
    en: "This is not valid JSON, at “{place}”.",
    fr: "Ce n’est pas du JSON valide, à « {place} ».",
  },
  json_cut_short: {
    en: "This is not valid JSON, at its end.",
    fr: "Ce n’est pas du JSON valide, à sa fin.",
  },
  yaml_invalid: {
    en: "This is not valid YAML. {detail}.",
    fr: "Ce n’est pas du YAML valide ({detail}).",
  },
  line_unreadable: {
    en: "This line cannot be read ({detail}).",
    fr: "Cette ligne est illisible ({detail}).",
  },
  front_matter_open: {
    en: "The front matter does not end: close it with a line of ---.",
    fr: "L’en-tête ne se termine pas : fermez-le par une ligne ---.",
  },
  front_matter_too_large: {
    en: "The front matter is over the limit of {limit} KiB.",
    fr: "L’en-tête dépasse la limite de {limit} Kio.",
  },
  agent_without_head: {
    en: "An agent begins with its name and description, between two lines of ---.",
    fr: "Un agent commence par son nom et sa description, entre deux lignes ---.",
  },
  agent_tool_unknown: {
    en: "There is no {tool} tool here.",
    fr: "Il n’y a pas d’outil {tool} ici.",
  },
  agent_tool_barred: {
    en: "An agent cannot use {tool} here.",
    fr: "Un agent ne peut pas utiliser {tool} ici.",
  },
  agent_tool_pattern: {
    en: "The pattern of “{text}” has no effect: this agent asks before each use of {tool}.",
    fr: "Le motif de « {text} » est sans effet : cet agent demande avant chaque usage de {tool}.",
  },
  command_name: {
    en: "Its name cannot be typed as a command: use letters, digits and hyphens.",
    fr: "Son nom ne peut pas être saisi comme commande : utilisez des lettres, des chiffres et des tirets.",
  },
  command_empty: {
    en: "The command has no text.",
    fr: "La commande n’a pas de texte.",
  },
  command_inline: {
    en: "Commands marked with ! do not run beforehand: the model is asked to run them.",
    fr: "Les commandes marquées de ! ne sont pas lancées d’avance : le modèle est prié de les lancer.",
  },
  claude_rule_unreadable: {
    en: "The rule “{rule}” cannot be read: write a tool, or a form such as Bash(npm test).",
    fr: "La règle « {rule} » est illisible : écrivez un outil, ou une forme comme Bash(npm test).",
  },
  claude_rule_no_tool: {
    en: "The {effect} rule “{rule}” has no effect: there is no {tool} tool.",
    fr: "La règle {effect} « {rule} » est sans effet : il n’y a pas d’outil {tool}.",
  },
  claude_rule_pattern: {
    en: "The allow rule “{rule}” has no effect: the rule of an MCP tool takes no pattern.",
    fr: "La règle allow « {rule} » est sans effet : la règle d’un outil MCP ne prend pas de motif.",
  },
  claude_rule_outside: {
    en: "The allow rule “{rule}” has no effect: a path outside the workspace always asks.",
    fr: "La règle allow « {rule} » est sans effet : un chemin hors de l’espace de travail demande toujours.",
  },
  hook_event: {
    en: "{event} hooks do not run here.",
    fr: "Les hooks {event} ne s’exécutent pas ici.",
  },
  hook_type: {
    en: "Hooks of type “{type}” do not run here.",
    fr: "Les hooks de type « {type} » ne s’exécutent pas ici.",
  },
  hook_condition: {
    en: "This hook never runs, since no call here can meet its condition “{condition}”.",
    fr: "Ce hook ne s’exécute jamais, car aucun appel ne peut remplir ici sa condition « {condition} ».",
  },
  hook_timeout: {
    en: "A timeout of {seconds} seconds is cut to {limit}.",
    fr: "Un délai de {seconds} secondes est ramené à {limit}.",
  },
  hook_exit: {
    en: "The {event} hook “{command}” ended with code {code}. {output}",
    fr: "Le hook {event} « {command} » s’est terminé avec le code {code}. {output}",
  },
  hook_failed: {
    en: "The {event} hook “{command}” {failure}. {output}",
    fr: "Le hook {event} « {command} » a échoué ({failure}). {output}",
  },
  hook_bad_json: {
    en: "The {event} hook “{command}” printed JSON that cannot be read.",
    fr: "Le hook {event} « {command} » a écrit du JSON illisible.",
  },
  hook_rewrites: {
    en: "A hook cannot change a call here, so the call asks as it is.",
    fr: "Un hook ne peut pas modifier un appel ici : l’appel est soumis tel quel.",
  },
  more_problems: {
    en: "{count} more, from here on, are not listed.",
    fr: "{count} autres, à partir d’ici, ne sont pas listés.",
  },
  hook_env_file: {
    en: "CLAUDE_ENV_FILE is not set here.",
    fr: "CLAUDE_ENV_FILE n’est pas défini ici.",
  },
  settings_shut_tools: {
    en: "Its deny and ask rules cannot be read, so every tool is shut until you mend or remove the file.",
    fr: "Ses règles deny et ask sont illisibles : tous les outils restent fermés jusqu’à ce que vous corrigiez ou supprimiez ce fichier.",
  },
  definition_unread: {
    en: "It is not read here.",
    fr: "Ce fichier n’est pas lu ici.",
  },
  definition_namesake: {
    en: "{path} has the name “{name}” already.",
    fr: "{path} porte déjà le nom « {name} ».",
  },
  definitions_too_large: {
    en: "The project's files are over the limit of {limit} MiB in all.",
    fr: "Les fichiers du projet dépassent ensemble la limite de {limit} Mio.",
  },
  definitions_too_many: {
    en: "Only the project's first {limit} files and folders are read.",
    fr: "Seuls les {limit} premiers fichiers et dossiers du projet sont lus.",
  },
  source_not_file: {
    en: "It is not a regular file.",
    fr: "Ce n’est pas un fichier ordinaire.",
  },
  source_too_large: {
    en: "It is over the limit of {limit}.",
    fr: "Ce fichier dépasse la limite de {limit}.",
  },
  source_secret: {
    en: "It leads to a file that may hold secrets.",
    fr: "Il mène à un fichier qui peut contenir des secrets.",
  },
  source_not_text: {
    en: "It is not UTF-8 text: save it as UTF-8.",
    fr: "Ce n’est pas du texte en UTF-8 : enregistrez-le en UTF-8.",
  },
  source_globs: {
    en: "Its globs lead through more than {limit} paths.",
    fr: "Ses motifs parcourent plus de {limit} chemins.",
  },
  source_outside: {
    en: "It is reached through a link that leaves the workspace: put a copy in its place.",
    fr: "Il passe par un lien qui sort de l’espace de travail : mettez une copie à sa place.",
  },
  seal_folders: {
    en: "It enters more than {limit} folders.",
    fr: "Il entre dans plus de {limit} dossiers.",
  },
  seal_scripts: {
    en: "It names more than {limit} scripts.",
    fr: "Il nomme plus de {limit} scripts.",
  },
  seal_unreadable: {
    en: "It names {path}, which cannot be read. {detail}",
    fr: "Il nomme {path}, qui est illisible. {detail}",
  },
  nothing_to_accept: {
    en: "Nothing in this project awaits acceptance.",
    fr: "Rien dans ce projet n’attend d’être accepté.",
  },
  acceptance_outdated: {
    en: "That is not the hash of the project's files as they are now. Read them again with /trust.",
    fr: "Cette empreinte n’est pas celle des fichiers actuels du projet. Relisez-les avec /trust.",
  },
  creation_outside: {
    en: "{folder} is a link that leaves the workspace, so {path} was not written.",
    fr: "{folder} est un lien qui sort de l’espace de travail : {path} n’a pas été écrit.",
  },
});
