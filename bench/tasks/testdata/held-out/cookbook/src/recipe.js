// An ingredient is { name, amount, unit }.

function createRecipe(title, servings, ingredients) {
  if (servings < 1) throw new Error("A recipe must serve somebody");
  return { title, servings, ingredients };
}

function resize(recipe, servings) {
  const factor = servings / recipe.servings;
  const ingredients = recipe.ingredients.map((item) => ({ ...item, amount: item.amount * factor }));
  return { ...recipe, servings, ingredients };
}

module.exports = { createRecipe, resize };
