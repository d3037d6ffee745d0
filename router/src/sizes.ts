import { language } from "./words.ts";

const units = Object.entries({ terabyte: 1e12, gigabyte: 1e9, megabyte: 1e6, kilobyte: 1e3 });

export function formatBytes(bytes: number): string {
  const [unit, size] = units.find(([, size]) => bytes >= size) ?? ["byte", 1];
  const unitDisplay = size === 1 ? "long" : "short";
  return (bytes / size).toLocaleString(language, {
    style: "unit",
    unit,
    unitDisplay,
    maximumSignificantDigits: 2,
  });
}
