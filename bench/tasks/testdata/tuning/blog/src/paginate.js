const config = require("./config");

// Pages are numbered from 1.
function paginate(items, page, perPage = config.postsPerPage) {
  const pages = Math.ceil(items.length / perPage);
  const start = (page - 1) * perPage;
  return { items: items.slice(start, start + perPage), page, pages, hasNext: page < pages };
}

module.exports = { paginate };
