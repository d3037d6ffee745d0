const MILLILITRES = { ml: 1, tsp: 5, tbsp: 15, cup: 240, l: 1000 };

function toMillilitres(amount, unit) {
  if (!(unit in MILLILITRES)) throw new Error(`Not a volume: ${unit}`);
  return amount * MILLILITRES[unit];
}

function qtyStr(item) {
  const amount = Math.round(item.amount * 10) / 10;
  return item.unit ? `${amount} ${item.unit}` : `${amount}`;
}

module.exports = { toMillilitres, qtyStr };
