const systems: [RegExp, string][] = [
  [/iPhone/, "iPhone"],
  [/iPad/, "iPad"],
  [/Android/, "Android"],
  [/Macintosh/, "Mac"],
  [/Windows/, "Windows"],
  [/CrOS/, "Chromebook"],
  [/Linux/, "Linux"],
];

const browsers: [RegExp, string][] = [
  [/Firefox|FxiOS/, "Firefox"],
  [/Edg/, "Edge"],
  [/Chrome|CriOS/, "Chrome"],
  [/Safari/, "Safari"],
];

/** Only Apple's browsers have it. It is true in a home-screen app. */
export const appleStandalone = (navigator as { standalone?: boolean }).standalone;

/** A first name for this device, such as "iPhone (Safari)". The user can change it. */
export function deviceName(): string {
  const named = (table: [RegExp, string][]) =>
    table.find(([pattern]) => pattern.test(navigator.userAgent))?.[1];
  return `${named(systems) ?? "Phone"} (${appleStandalone ? "app" : (named(browsers) ?? "web")})`;
}
