// A card is { front, back, box }.

class Deck {
  constructor(title) {
    this.title = title;
    this.cards = [];
  }

  add(front, back) {
    const card = { front, back, box: 0 };
    this.cards.push(card);
    return card;
  }

  inBox(box) {
    return this.cards.filter((card) => card.box === box);
  }
}

module.exports = { Deck };
