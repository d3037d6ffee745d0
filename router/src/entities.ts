// Stands in for the `entities` package, of which markdown-it needs only this. The browser already
// has the table of names, which would be a seventh of the page.

/** Decodes one named reference, such as `&eacute;`. An unknown one stays as it is. */
export function decodeHTMLStrict(reference: string): string {
  const text = new DOMParser().parseFromString(`<body>${reference}`, "text/html").body.textContent ?? "";
  // Browsers also take "&notes;" for "&not" and "es;".
  return text.length > 1 && text.endsWith(";") ? reference : text;
}
