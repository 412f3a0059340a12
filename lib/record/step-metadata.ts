// A step may name a label or an annotation that the rules do not track. That object's view then includes it.
import { hashOf } from "../diff/hash.ts";
import { tracksKey } from "../diff/view.ts";
import type { ViewRules } from "../diff/view-rules.ts";
import type { ObjectMeta } from "../json/object.ts";
import { parsePath } from "../json/path.ts";
import type { Declaration } from "./steps.ts";

export type Trackable = Pick<ObjectMeta, "annotations" | "labels">;

/** Under a `redact` rule an untracked annotation is kept as its hash, as tools copy whole specs into annotations. */
export function trackableMetadata({ annotations = {}, labels }: ObjectMeta, rules: ViewRules): Trackable {
  const entries = Object.entries(annotations)
    .filter(([key]) => tracksKey(["*"], key))
    .map(([key, value]) => {
      const isSafe = rules.redact.length === 0 || tracksKey(rules.annotations, key);
      return [key, isSafe ? value : hashOf(value)];
    });
  return { annotations: Object.fromEntries(entries), labels };
}

/** The rules, plus the labels and annotations that the steps name. The same object if they name none. */
export function rulesFor(declared: Declaration | undefined, rules: ViewRules): ViewRules {
  const paths = (declared?.steps ?? [])
    .flatMap(({ on }) => on.filter((path) => path.startsWith("metadata.")))
    .map(parsePath);
  if (paths.length === 0) return rules;
  const keys = (map: keyof Trackable): string[] => {
    const added = paths
      .filter(([, name]) => name === map)
      .map(([, , key]) => (typeof key === "string" ? key : "*"))
      .filter((key) => !tracksKey(rules[map], key));
    return [...new Set([...rules[map], ...added])].sort();
  };
  const [annotations, labels] = [keys("annotations"), keys("labels")];
  const grew = annotations.length + labels.length > rules.annotations.length + rules.labels.length;
  return grew ? { ...rules, annotations, labels } : rules;
}
