/** An error whose message is a sentence of a screen's own words, and so is already in the user's language. */
export class WordedError extends Error {}
