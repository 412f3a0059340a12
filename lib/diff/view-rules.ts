import * as v from "valibot";

const strings = v.array(v.string());

/** The rules that shape a view. Paths are in their printed form, sorted, so equal rules compare equal. */
export const viewRulesSchema = v.object({
  /** Empty means every top-level field but `apiVersion`, `kind`, `metadata` and `status`. */
  include: strings,
  ignore: strings,
  redact: strings,
  annotations: strings,
  labels: strings,
});
export type ViewRules = v.InferOutput<typeof viewRulesSchema>;

export const DEFAULT_VIEW_RULES: ViewRules = {
  include: [],
  ignore: [],
  redact: [],
  annotations: [],
  labels: [],
};
