const { Deck } = require("./deck");

// Each line of a word list is "front = back".
function readWordList(title, text) {
  const deck = new Deck(title);
  for (const line of text.split("\n")) {
    if (line.trim() === "") continue;
    const [front, back] = line.split("=");
    deck.add(front.trim(), back.trim());
  }
  return deck;
}

module.exports = { readWordList };
