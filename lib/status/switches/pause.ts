// Reads an object's pause switches.
import { field, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { formatPath } from "../../json/path.ts";
import type { PauseSwitch, Switches } from "./switches.ts";

/** What pauses the object, if anything does: as a rule, the path of a field, an annotation or a label. */
export function findPause(object: KubeObject, switches: Switches): string | undefined {
  const [on] = switches.setBy ? [] : switchesOn(object, switches);
  if (on) return formatPath(pathOf(on));
  return switches.pausedOtherwise?.isGate ? undefined : switches.pausedOtherwise?.by;
}

export function switchesOn(object: KubeObject | JsonObject, { pauses = [] }: Switches): PauseSwitch[] {
  return pauses.filter((pause) => {
    const value = field(object, ...pathOf(pause));
    if ("spec" in pause) return value === onValue(pause);
    return value !== undefined && (pause.matches?.test(String(value)) ?? value === pause.value);
  });
}

export function pathOf(pause: PauseSwitch): string[] {
  if ("spec" in pause) return ["spec", pause.spec];
  return "label" in pause
    ? ["metadata", "labels", pause.label]
    : ["metadata", "annotations", pause.annotation];
}

/** The value that pauses. */
export function onValue(pause: PauseSwitch): string | true | undefined {
  return "spec" in pause ? (pause.on ?? true) : pause.value;
}
