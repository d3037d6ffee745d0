class Pantry {
  constructor(names = []) {
    this.names = new Set(names);
  }

  put(name) {
    this.names.add(name);
  }

  useUp(name) {
    this.names.delete(name);
  }

  missingFor(recipe) {
    return recipe.ingredients.map((item) => item.name).filter((name) => !this.names.has(name));
  }
}

module.exports = { Pantry };
