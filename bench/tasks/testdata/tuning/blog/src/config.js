module.exports = {
  siteTitle: "Field Notes",
  baseUrl: "https://notes.example.org",
  postsPerPage: 10,
  feedSize: 25,
  wordsPerMinute: 200,
};
