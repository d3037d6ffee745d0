// Every team meets every other team twice, once at home and once away.
function allFixtures(teams) {
  const fixtures = [];
  for (const home of teams) {
    for (const away of teams) {
      if (home !== away) fixtures.push({ home, away });
    }
  }
  return fixtures;
}

function stillToPlay(teams, results) {
  const isPlayed = ({ home, away }) => results.some((result) => result.home === home && result.away === away);
  return allFixtures(teams).filter((fixture) => !isPlayed(fixture));
}

module.exports = { allFixtures, stillToPlay };
