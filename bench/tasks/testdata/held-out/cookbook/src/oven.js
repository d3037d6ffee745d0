const FAN_DROP = 20;
const ROASTS = {
  beef: { minutesPerKilo: 36, rest: 25 },
  lamb: { minutesPerKilo: 54, rest: 17 },
  chicken: { minutesPerKilo: 44, rest: 12 },
};

function fanTemperature(celsius) {
  return celsius - FAN_DROP;
}

// Minutes from going into the oven to being carved.
function minutesToTable(meat, kilos) {
  const { minutesPerKilo, rest } = ROASTS[meat];
  return Math.round(kilos * minutesPerKilo) + rest;
}

module.exports = { fanTemperature, minutesToTable };
