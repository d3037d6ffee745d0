// Hosts as approvals and `network(…)` rules name them: `example.com` for ports 80 and 443, and else `example.com:22`.

const hostPattern = /^(\*|(\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:.]+\])(:(\d{1,5}|\*))?$/i;

export function isHostPattern(pattern: string): boolean {
  return hostPattern.test(pattern);
}

/** This machine, and the link-local addresses at which a cloud hands out its credentials. */
export function isGuarded(host: string): boolean {
  return /^(localhost:|169\.254\.|\[(fe[89ab].:|fd00:ec2:|::ffff:))/.test(host);
}

/** A star in an allow rule's name never stands for a guarded host. A restriction without a port covers every port. */
export function matchesHost(pattern: string | undefined, host: string, allows: boolean): boolean {
  const [wanted, wantedPort] = split(pattern?.toLowerCase() ?? "*:*");
  const [name, port] = split(host);
  const starCovers = wanted.startsWith("*") && name.endsWith(wanted.slice(1)) && !(allows && isGuarded(host));
  const isWeb = (each?: string) => each === undefined || each === "80" || each === "443";
  const portCovers =
    wantedPort === "*" || wantedPort === port || (isWeb(wantedPort) && (isWeb(port) || !allows));
  return (wanted === name || starCovers) && portCovers;
}

function split(host: string): [string, string | undefined] {
  const [, name = host, port] = /^(.*):(\d+|\*)$/.exec(host) ?? [];
  return [name, port];
}
