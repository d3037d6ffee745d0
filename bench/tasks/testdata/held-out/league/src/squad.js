const MAX_PLAYERS = 22;

class Squad {
  constructor(team) {
    this.team = team;
    this.players = [];
  }

  sign(name, shirt) {
    if (this.players.length >= MAX_PLAYERS) throw new Error("The squad is full");
    const player = { name, shirt, yellows: 0, reds: 0 };
    this.players.push(player);
    return player;
  }

  release(name) {
    this.players = this.players.filter((player) => player.name !== name);
  }
}

module.exports = { Squad };
