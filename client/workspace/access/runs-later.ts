const runLater = [
  /(^|\/)\.(git|hg|svn|jj|husky|githooks|vscode|idea|zed|cursor|claude|devcontainer|circleci|ssh)(\/|$)/,
  /(^|\/)(\.github\/(workflows|actions)|\.config\/(autostart|systemd|fish|git)|LaunchAgents)\//,
  /(^|\/)(\.cargo\/config(\.toml)?|\.yarn\/(plugins|releases)\/.*|node_modules\/\.bin\/.*)$/,
  /(^|\/)\.(envrc|gitconfig|gitmodules|npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|mcp\.json|devcontainer\.json)$/,
  /(^|\/)\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin|exrc|vimrc|nvim\.lua)$/,
  /(^|\/)(\.pre-commit-config\.yaml|\.?lefthook\.ya?ml|\.gitlab-ci\.yml|\.?mise\.toml)$/,
  /\.code-workspace$/,
];

const runsLaterPattern = new RegExp(runLater.map(({ source }) => source).join("|"), "i");

/**
 * Whether git, an editor, a shell or a CI service acts on the file without being asked.
 * It takes a path with forward slashes, and ignores case, as many disks do.
 */
export function runsLater(path: string): boolean {
  return runsLaterPattern.test(path);
}
