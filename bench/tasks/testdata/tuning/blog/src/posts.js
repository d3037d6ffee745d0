const { readingTime, slugify } = require("./text");

class PostStore {
  constructor() {
    this.posts = [];
  }

  create({ title, body, tags = [], date }) {
    const slug = slugify(title);
    if (this.find(slug)) throw new Error(`There is already a post called ${slug}`);
    const post = { slug, title, body, tags, date, minutes: readingTime(body), published: false };
    this.posts.push(post);
    return post;
  }

  find(slug) {
    return this.posts.find((post) => post.slug === slug);
  }

  publish(slug) {
    const post = this.find(slug);
    if (!post) throw new Error(`No post called ${slug}`);
    post.published = true;
  }

  // Published posts, newest first.
  latest() {
    return this.posts.filter((post) => post.published).sort((a, b) => b.date.localeCompare(a.date));
  }

  withTag(tag) {
    return this.latest().filter((post) => post.tags.includes(tag));
  }
}

module.exports = { PostStore };
