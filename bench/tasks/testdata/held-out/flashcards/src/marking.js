function tidy(text) {
  return text.trim().toLowerCase();
}

function isCorrect(card, typed) {
  return tidy(typed) === tidy(card.back);
}

function hint(card) {
  return card.back[0] + "_".repeat(card.back.length - 1);
}

module.exports = { isCorrect, hint };
