const config = require("./config");
const { truncate } = require("./text");
const { mkUrl } = require("./urls");

function buildFeed(store) {
  const entries = store.latest().slice(0, config.feedSize);
  return {
    title: config.siteTitle,
    items: entries.map((post) => ({
      title: post.title,
      url: mkUrl(post.slug),
      summary: truncate(post.body, 140),
    })),
  };
}

module.exports = { buildFeed };
