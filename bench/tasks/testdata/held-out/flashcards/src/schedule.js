const WAIT_DAYS = [1, 3, 8, 21];

// A card that was known moves up a box. A card that was forgotten starts again.
function review(card, known) {
  const box = known ? Math.min(card.box + 1, WAIT_DAYS.length - 1) : 0;
  return { ...card, box };
}

function nextDay(card, today) {
  return today + WAIT_DAYS[card.box];
}

module.exports = { review, nextDay };
