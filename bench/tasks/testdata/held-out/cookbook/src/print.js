const { qtyStr } = require("./measures");

function titleLine(recipe) {
  return `${recipe.title} (serves ${recipe.servings})`;
}

function printRecipe(recipe) {
  const lines = recipe.ingredients.map((item) => `- ${qtyStr(item)} ${item.name}`);
  return [titleLine(recipe), ...lines].join("\n");
}

module.exports = { printRecipe };
