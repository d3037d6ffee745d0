const YELLOWS_FOR_BAN = 5;
const FINES = { yellow: 4, red: 15 };

function isSuspended(player) {
  return player.reds > 0 || player.yellows >= YELLOWS_FOR_BAN;
}

function fineFor(player) {
  return player.yellows * FINES.yellow + player.reds * FINES.red;
}

module.exports = { isSuspended, fineFor };
