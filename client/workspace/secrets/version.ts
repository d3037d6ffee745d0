import { hashOf } from "../files/text.ts";
import { contentPatterns } from "./content.ts";
import { namePatterns } from "./names.ts";

/** Changes with the secret test, so that a verdict that an earlier test stored is not trusted. */
export const rulesVersion = hashOf([...namePatterns, ...contentPatterns].join()).slice(0, 8);
