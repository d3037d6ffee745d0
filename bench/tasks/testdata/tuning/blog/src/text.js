const config = require("./config");

function slugify(title) {
  return title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
}

function truncate(text, length) {
  if (text.length <= length) return text;
  return text.slice(0, length);
}

function readingTime(text) {
  const words = text.split(/\s+/).filter(Boolean).length;
  return Math.round(words / config.wordsPerMinute);
}

module.exports = { slugify, truncate, readingTime };
