// What is used of the HTML library. A bundle holds this module packed: see ../pack-libraries.mjs.
export { htmlToMarkdown } from "@mdream/js";
