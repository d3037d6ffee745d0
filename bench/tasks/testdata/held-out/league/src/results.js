// A result is { home, away, homeGoals, awayGoals }.

function makeResult(home, away, score) {
  const [homeGoals, awayGoals] = score.split("-").map(Number);
  if (!Number.isInteger(homeGoals) || !Number.isInteger(awayGoals)) {
    throw new Error(`Not a score: ${score}`);
  }
  return { home, away, homeGoals, awayGoals };
}

function winner(result) {
  if (result.homeGoals === result.awayGoals) return null;
  return result.homeGoals > result.awayGoals ? result.home : result.away;
}

module.exports = { makeResult, winner };
