const MEAT_AND_FISH = ["bacon", "beef", "chicken", "lamb", "salmon"];
const NUTS = ["almond", "hazelnut", "peanut", "walnut"];

function mentions(recipe, words) {
  return recipe.ingredients.some((item) => words.some((word) => item.name.toLowerCase().includes(word)));
}

function badges(recipe) {
  const found = [];
  if (!mentions(recipe, MEAT_AND_FISH)) found.push("vegetarian");
  if (!mentions(recipe, NUTS)) found.push("nut-free");
  return found;
}

module.exports = { badges };
