import * as v from "valibot";
import { viewRulesSchema } from "../diff/view-rules.ts";
import { REPORTED_PROFILE_FIELDS } from "./profile-rules.ts";

const strings = v.array(v.string());

/** One entry of a rules file, checked and with its defaults filled in. */
export const kindRulesSchema = v.object({
  resource: v.string(),
  view: viewRulesSchema,
  groups: v.record(v.string(), strings),
  /** 0 means never. */
  resyncAfterMs: v.number(),
  /** For the groups that have a period of their own. */
  groupResyncAfterMs: v.optional(v.record(v.string(), v.number())),
  ...REPORTED_PROFILE_FIELDS,
});
export type KindRules = v.InferOutput<typeof kindRulesSchema>;
