import { field, isObject, type Json } from "../../json/json.ts";
import { listOf, text } from "../../status/signals.ts";

/** A map of labels, as `-l` takes it. Empty where there is none. */
export function labelsText(labels: Json | undefined): string {
  return Object.entries(isObject(labels) ? labels : {})
    .map(([key, value]) => `${key}=${String(value)}`)
    .join(",");
}

/** A LabelSelector, or one term of a node affinity, as `-l` takes it. */
export function selectorText(selector: Json | undefined): string {
  const expressions = listOf(field(selector, "matchExpressions")).map((expression) => {
    const key = text(expression, "key") ?? "";
    const values = listOf(field(expression, "values")).join(",");
    const forms: Record<string, string> = {
      In: `${key} in (${values})`,
      NotIn: `${key} notin (${values})`,
      DoesNotExist: `!${key}`,
      Gt: `${key}>${values}`,
      Lt: `${key}<${values}`,
    };
    return text(forms, text(expression, "operator") ?? "") ?? key;
  });
  return [labelsText(field(selector, "matchLabels")), ...expressions].filter(Boolean).join(",");
}
