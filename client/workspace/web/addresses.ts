import { BlockList, isIP } from "node:net";

/** Tells whether an address is in one of the subnets. The list is made at its first use, which spares the launch. */
function listOf(family: "ipv4" | "ipv6", subnets: string): (address: string) => boolean {
  let list: BlockList | undefined;
  return (address) => {
    if (!list) {
      list = new BlockList();
      for (const [network = "", prefix] of subnets.split(/\s+/).map((subnet) => subnet.split("/")))
        list.addSubnet(network, Number(prefix), family);
    }
    return list.check(address, family);
  };
}

/** IANA's special-purpose ranges, with multicast, and the public address at which Azure serves its machines. */
const isSpecialV4 = listOf(
  "ipv4",
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3`,
);
/** Every form that carries an IPv4 address within it is outside this range, or among the special ones. */
const isGlobalV6 = listOf("ipv6", "2000::/3");
const isSpecialV6 = listOf("ipv6", "2001::/23 2001:db8::/32 2002::/16 3fff::/20");

/** Whether an IP address is anything but an ordinary one on the internet. So is a text that is no address. */
export function isPrivate(address: string): boolean {
  if (isIP(address) === 4) return isSpecialV4(address);
  return isIP(address) !== 6 || !isGlobalV6(address) || isSpecialV6(address);
}

/** A name or an address with the port of a URL, as rules name hosts. */
export function hostOf({ hostname, port }: URL, address?: string): string {
  const name =
    address === undefined ? hostname.replace(/\.+$/, "") : isIP(address) === 6 ? `[${address}]` : address;
  return port ? `${name}:${port}` : name;
}

/** The addresses that a URL's host stands for without a look-up, if it needs none. */
export function literalAddresses({ hostname }: URL): string[] | undefined {
  const bare = hostname.replace(/^\[|\]$|\.+$/g, "");
  if (isIP(bare)) return [bare];
  return /(^|\.)localhost$/.test(bare) ? ["127.0.0.1", "::1"] : undefined;
}
