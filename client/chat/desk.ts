export { notableSkips } from "./features/codebase.ts";
