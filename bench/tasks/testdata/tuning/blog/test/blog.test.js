const assert = require("node:assert/strict");
const { test } = require("node:test");
const { addComment } = require("../src/comments");
const { buildFeed } = require("../src/feed");
const { paginate } = require("../src/paginate");
const { PostStore } = require("../src/posts");
const { readingTime, slugify, truncate } = require("../src/text");
const { tagUrl } = require("../src/urls");

function twoPosts() {
  const store = new PostStore();
  store.create({ title: "First Frost", body: "Cold.", tags: ["winter"], date: "2024-01-05" });
  store.create({ title: "Thaw", body: "Wet.", date: "2024-03-02" });
  store.publish("first-frost");
  store.publish("thaw");
  return store;
}

test("text helpers", () => {
  assert.equal(slugify("Hello, World!"), "hello-world");
  assert.equal(truncate("short", 10), "short");
  assert.equal(readingTime("word ".repeat(600)), 3);
});

test("posts by tag", () => {
  assert.equal(twoPosts().withTag("winter").length, 1);
  assert.equal(tagUrl("a b"), "https://notes.example.org/tags/a%20b");
});

test("the feed starts with the newest post", () => {
  assert.equal(buildFeed(twoPosts()).items[0].url, "https://notes.example.org/posts/thaw");
});

test("a partly filled last page counts", () => {
  assert.equal(paginate([1, 2, 3, 4, 5], 1, 2).pages, 3);
});

test("spam is not shown", () => {
  assert.equal(addComment({}, "Ann", "Lovely.").status, "visible");
  assert.notEqual(addComment({}, "Bot", "Best CASINO").status, "visible");
});
