export { en } from "./words.ts";
