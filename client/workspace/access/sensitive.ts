// Both tests take a path with forward slashes. They ignore case, as many disks do.

const secrets = [
  /(^|\/)(\.env(\.[^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)[^/.]*$/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)$/,
  /(^|\/)([._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|kubeconfig)$/,
  /(^|\/)\.?(credentials|secrets?|client_secret[^/]*|service[-_]account[^/]*)\.(json|ya?ml|toml)$/,
  /(^|\/)(\.ssh|\.gnupg|\.aws|\.kube)\//,
  /(^|\/)\.docker\/config\.json$/,
];

const template = /\.(example|sample|template|dist)(\.env)?$/i;

const runLater = [
  /(^|\/)\.(git|hg|svn|jj|husky|githooks|vscode|idea|zed|cursor|claude|devcontainer|circleci|ssh)(\/|$)/,
  /(^|\/)(\.github\/(workflows|actions)|\.config\/(autostart|systemd|fish|git)|LaunchAgents)\//,
  /(^|\/)(\.cargo\/config(\.toml)?|\.yarn\/(plugins|releases)\/.*|node_modules\/\.bin\/.*)$/,
  /(^|\/)\.(envrc|gitconfig|gitmodules|npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|mcp\.json|devcontainer\.json)$/,
  /(^|\/)\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin|exrc|vimrc|nvim\.lua)$/,
  /(^|\/)(\.pre-commit-config\.yaml|\.?lefthook\.ya?ml|\.gitlab-ci\.yml|\.?mise\.toml|[^/]*\.code-workspace)$/,
];

const anyOf = (patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");
const secret = anyOf(secrets);
const runsLaterPattern = anyOf(runLater);

export function isLikelySecret(path: string): boolean {
  return secret.test(path) && !template.test(path);
}

/** Whether git, an editor, a shell or a CI service acts on the file without being asked. */
export function runsLater(path: string): boolean {
  return runsLaterPattern.test(path);
}
