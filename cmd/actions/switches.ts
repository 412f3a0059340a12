import type { KubeObject } from "../../lib/json/object.ts";
import type { Facts } from "../../lib/status/facts.ts";
import { profileFor } from "../../lib/status/profiles/inference.ts";
import { switchesOf } from "../../lib/status/switches/catalogue.ts";
import type { Switches } from "../../lib/status/switches/switches.ts";

/** With what the user's profiles and the kind's rules add. `object` may be newer than `item`. */
export function switchesFor(item: Facts, object: KubeObject = item.object): Switches {
  return switchesOf(object, profileFor(object, item.tracker?.infer));
}
