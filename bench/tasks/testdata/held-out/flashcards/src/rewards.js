const POINTS_PER_CARD = 5;
const MEDALS = [
  { name: "gold", streak: 75 },
  { name: "silver", streak: 26 },
  { name: "bronze", streak: 7 },
];

function points(results) {
  return results.filter(Boolean).length * POINTS_PER_CARD;
}

// A streak is the number of days in a row on which the learner practised.
function medalFor(streak) {
  return MEDALS.find((medal) => streak >= medal.streak)?.name ?? null;
}

module.exports = { points, medalFor };
