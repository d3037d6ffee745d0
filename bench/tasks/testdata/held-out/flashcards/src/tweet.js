function bragLink(deck, score) {
  const text = `I scored ${score} on ${deck.title}!`;
  return `https://social.example/post?text=${encodeURIComponent(text)}`;
}

module.exports = { bragLink };
