// The texts that describe a worker to systemd, launchd and Windows' Task Scheduler.

export const serviceName = "myai-agent";
const description = "My_AI Relay worker";

export interface Service {
  command: string[];
  variables: [name: string, value: string][];
  stateDir: string;
}

/** systemd reads the escapes of JSON, and expands % everywhere and $ in a command's arguments. */
export function systemdUnit({ command: [program = "", ...args], variables }: Service): string {
  const quote = (text: string) => JSON.stringify(text.replaceAll("%", "%%"));
  const command = [program, ...args.map((argument) => argument.replaceAll("$", () => "$$"))];
  return `[Unit]
Description=${description}
StartLimitIntervalSec=0

[Service]
Restart=always
RestartSec=5
KillMode=mixed
OOMPolicy=continue
ExecStart=${command.map(quote).join(" ")}
${variables.map(([name, value]) => `Environment=${quote(`${name}=${value}`)}\n`).join("")}
[Install]
WantedBy=default.target
`;
}

const element = (name: string, text: string) =>
  `<${name}>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</${name}>`;

export function launchdList({ command, variables }: Service, log: string): string {
  const pair = ([key, value]: [string, string]) => element("key", key) + element("string", value);
  return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  ${pair(["Label", serviceName])}
  <key>ProgramArguments</key><array>${command.map((word) => element("string", word)).join("")}</array>
  <key>EnvironmentVariables</key><dict>${variables.map(pair).join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  ${pair(["StandardOutPath", log])}
  ${pair(["StandardErrorPath", log])}
</dict>
</plist>
`;
}

/** The task runs as the user, without a password. Its trigger repeats each minute, which restarts a worker that has ended. */
export function scheduledTask({ command: [program = "", ...args] }: Service, user: string): string {
  const quote = (word: string) =>
    `"${word.replace(/(\\*)("|$)/g, (_, slashes, end) => `${slashes}${slashes}${end && '\\"'}`)}"`;
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>${element("Description", description)}</RegistrationInfo>
  <Triggers>
    <BootTrigger/>
    <TimeTrigger><Repetition><Interval>PT1M</Interval></Repetition><StartBoundary>2020-01-01T00:00:00</StartBoundary></TimeTrigger>
  </Triggers>
  <Principals><Principal id="user">${element("UserId", user)}<LogonType>S4U</LogonType></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="user">
    <Exec>${element("Command", program)}${element("Arguments", args.map(quote).join(" "))}</Exec>
  </Actions>
</Task>
`;
}
