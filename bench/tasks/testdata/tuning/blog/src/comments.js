const MAX_LINKS = 2;
const BANNED_WORDS = ["casino", "lottery"];

function isSpam(text) {
  const links = text.match(/https?:\/\//g) || [];
  return links.length > MAX_LINKS || BANNED_WORDS.some((word) => text.toLowerCase().includes(word));
}

function addComment(post, author, text) {
  const comment = { author, text, status: isSpam(text) ? "quarantined" : "visible" };
  post.comments = [...(post.comments || []), comment];
  return comment;
}

module.exports = { addComment, isSpam };
