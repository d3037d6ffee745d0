const config = require("./config");

function mkUrl(slug) {
  return `${config.baseUrl}/posts/${slug}`;
}

function tagUrl(tag) {
  return `${config.baseUrl}/tags/${encodeURIComponent(tag)}`;
}

// From before the move to the new domain.
function oldPermalink(id) {
  return `http://old.example.org/?p=${id}`;
}

module.exports = { mkUrl, tagUrl, oldPermalink };
