const { isSuspended } = require("./discipline");

function scoreLine(result) {
  return `${result.home} ${result.homeGoals}-${result.awayGoals} ${result.away}`;
}

function teamSheet(squad) {
  const available = squad.players.filter((player) => !isSuspended(player));
  return available.map((player) => `${player.shirt}. ${player.name}`).join("\n");
}

module.exports = { scoreLine, teamSheet };
