/** The command line for a chat's command. It names the conversation, as another run may since have begun one. */
export function spellCommand(conversation: string, command: string, path?: string): string {
  const quoted = path && /[^\w./-]/.test(path) ? `'${path.replaceAll("'", "'\\''")}'` : path;
  return ["myai-agent", resumeOption(conversation), command, quoted].filter(Boolean).join(" ");
}

/** An ID that starts with a dash would be read as another option. */
export function resumeOption(conversation: string): string {
  return `--resume${conversation.startsWith("-") ? "=" : " "}${conversation}`;
}
