import type { Device } from "../../link/protocol.gen.ts";

export const en = {
  pairPhone: "Pair a phone",
  continueOnPhone: "Continue on phone",
  handOverHint:
    "The device can then send messages here, and allow once or refuse. Tools still run on this computer.",
  handOver: "Hand over",
  takeBack: "Take back",
  handedOver: "Handed over to another device",
  handedHere: "A conversation was handed to this device.",
  open: "Open",
  online: "Online",
  lastSeen: (when: string) => `Seen ${when}`,
  /** The inviter's ID is there so that no name can pass for the host. */
  origin: ({ guest, inviter, invitedBy }: Device) =>
    `${guest ? "a guest, " : ""}invited by ${inviter ? `“${invitedBy}” (${inviter})` : "the host"}`,
  paired: (name: string, origin: string) => `${name} was paired, ${origin}.`,
  pairAnother: "Pair another phone",
  qrCode: "QR code of the connection string",
  scanHint: "Scan it with the phone’s camera.",
  validUntil: (time: string) => `It pairs one device, until ${time}.`,
  servedBy: (site: string) => `The page comes from ${site}: whoever runs that site has the phone’s rights.`,
  loopbackOnly: "A phone cannot open this link: the host needs cloudflared, or the option --lan.",
  copyLink: "Copy the link",
};

export const fr: typeof en = {
  pairPhone: "Associer un téléphone",
  continueOnPhone: "Continuer sur le téléphone",
  handOverHint:
    "L’appareil pourra écrire ici, et autoriser une fois ou refuser. Les outils s’exécutent toujours sur cet ordinateur.",
  handOver: "Confier",
  takeBack: "Reprendre",
  handedOver: "Confiée à un autre appareil",
  handedHere: "Une conversation a été confiée à cet appareil.",
  open: "Ouvrir",
  online: "En ligne",
  lastSeen: (when) => `Vu ${when}`,
  origin: ({ guest, inviter, invitedBy }) =>
    `${guest ? "accès invité, " : ""}sur invitation de ${inviter ? `« ${invitedBy} » (${inviter})` : "l’hôte"}`,
  paired: (name, origin) => `${name} a été associé, ${origin}.`,
  pairAnother: "Associer un autre téléphone",
  qrCode: "Code QR de la chaîne de connexion",
  scanHint: "Scannez-le avec l’appareil photo du téléphone.",
  validUntil: (time) => `Il associe un seul appareil, jusqu’à ${time}.`,
  servedBy: (site) => `La page vient de ${site} : qui gère ce site a les droits du téléphone.`,
  loopbackOnly: "Un téléphone ne peut pas ouvrir ce lien : il faut à l’hôte cloudflared, ou l’option --lan.",
  copyLink: "Copier le lien",
};
