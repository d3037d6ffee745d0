// Keeps credentials out of the environment and the settings files that a confined command gets.
import { holdsSecret } from "../secrets/content.ts";

const secretWord =
  /(token|secret|passw(or)?d|passphrase|credentials?|apikey)s?($|[^a-z])|(^|[^a-z])(key|pass|pwd|pat|auth|authorization|cookie|dsn|webhook|extraheader)($|[^a-z])/i;
const namesFolder = /^(OLD)?PWD$/;
const urlLogin = /(?<=:\/\/)[^\s/@]+@/g;
const isSecretValue = (value: string) => /:\/\/[^\s/@]*:[^\s/@]+@/.test(value) || holdsSecret(value);

/** These lead to the user's session, or to settings that the sandbox replaces. */
const leadsOutside =
  /^(SSH_\w+|DBUS_\w+|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|VSCODE_\w+|GIT_ASKPASS|GIT_CONFIG_(GLOBAL|COUNT|PARAMETERS|VALUE_\d+)|(npm_config_)?(https?_|all_|no_?)?proxy)$/i;

/** A check for updates or a usage report would make a plain build ask for a host. */
const quiet = {
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  DO_NOT_TRACK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
};

/** Whether the name or the value of a variable looks like that of a credential. */
export function isCredential(name: string, value: string): boolean {
  return !namesFolder.test(name) && (secretWord.test(name) || isSecretValue(value));
}

export function confinedEnvironment(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isKept = ([name, value = ""]: [string, string | undefined]) =>
    !isCredential(name, value) && !leadsOutside.test(name);
  return { ...Object.fromEntries(Object.entries(environment).filter(isKept)), ...quiet };
}

/** A file of `name = value` lines, without the lines that set a credential and without the logins in its URLs. */
export function withoutCredentials(settings: string): string {
  const setsSecret = (line: string) => {
    const [, name = "", value = ""] = /^\s*([^\s=[#;][^\s=]*)[\s=]+(.*)/.exec(line) ?? [];
    // Git's credential helper can be a script that prints the password.
    return name === "helper" || secretWord.test(name) || isSecretValue(value.replace(urlLogin, ""));
  };
  return settings
    .split("\n")
    .filter((line) => !setsSecret(line))
    .join("\n")
    .replace(urlLogin, "");
}
