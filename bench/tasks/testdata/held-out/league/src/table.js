const { winner } = require("./results");

const WIN_POINTS = 3;
const DRAW_POINTS = 1;

function rowFor(team, results) {
  const games = results.filter((result) => result.home === team || result.away === team);
  const won = games.filter((result) => winner(result) === team).length;
  const drawn = games.filter((result) => winner(result) === null).length;
  return { team, played: games.length, points: won * WIN_POINTS + drawn * DRAW_POINTS };
}

function standings(teams, results) {
  return teams.map((team) => rowFor(team, results)).sort((a, b) => b.points - a.points);
}

module.exports = { standings };
