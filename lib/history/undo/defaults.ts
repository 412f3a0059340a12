// The API server adds defaults to the template in a ReplicaSet, and none to the one in a Rollout.
import { equalJson, field, isObject, type Json } from "../../json/json.ts";
import { listOf, text } from "../../status/signals.ts";

/**
 * `earlier` without the defaults. They are told by the current template: a value that is in its `stored` copy, and not
 * in it as `written`, is one.
 */
export function withoutDefaults(earlier: Json, written: Json | undefined, stored: Json | undefined): Json {
  if (Array.isArray(earlier)) {
    return earlier.map((item, index) => {
      const name = text(item, "name");
      const twinIn = (list?: Json): Json | undefined =>
        name ? listOf(list).find((each) => text(each, "name") === name) : listOf(list)[index];
      return withoutDefaults(item, twinIn(written), twinIn(stored));
    });
  }
  if (!isObject(earlier) || !isObject(written)) return earlier;
  const isDefault = (key: string, value: Json): boolean =>
    written[key] === undefined &&
    equalJson(value, field(stored, key)) &&
    (key !== "imagePullPolicy" || pullsAlways(earlier) === pullsAlways(written));
  return Object.fromEntries(
    Object.entries(earlier)
      .filter(([key, value]) => !isDefault(key, value))
      .map(([key, value]) => [key, withoutDefaults(value, written[key], field(stored, key))]),
  );
}

/** The default pull policy depends on the image: it is Always for `latest`, and for one with no tag or digest. */
function pullsAlways(container: Json): boolean {
  return /:latest(@|$)|(^|\/)[^:/]*$/.test(text(container, "image") ?? text(container, "reference") ?? "");
}
