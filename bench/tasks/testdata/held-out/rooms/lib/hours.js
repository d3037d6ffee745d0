const OPENS_AT = 8 * 60;
const CLOSES_AT = 18 * 60;

function withinOpeningHours({ start, end }) {
  return start >= OPENS_AT && end <= CLOSES_AT;
}

module.exports = { withinOpeningHours };
