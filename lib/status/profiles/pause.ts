import { field, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { formatPath } from "../../json/path.ts";
import type { PauseSwitch, Profile } from "./profile.ts";

export function findPause(object: KubeObject, profile: Profile): string | undefined {
  const found = profile.paused?.find((each) => isOn(object, each));
  return found ? formatPath(pathOf(found)) : profile.pausedOtherwise?.(object);
}

/**
 * The merge patch that pauses or resumes the object. Undefined where no switch is known, or none is on to resume.
 * A CRD may prune a field that it does not have, so check `pausedBy` on the patched object.
 */
export function pausePatch(object: KubeObject, paused: boolean, profile: Profile): JsonObject | undefined {
  const all = profile.paused ?? [];
  const settable = all.filter(
    (each) => ("spec" in each || each.value !== undefined) && (each.kinds?.includes(object.kind) ?? true),
  );
  const toSet = settable.find((each) => field(object, ...pathOf(each)) !== undefined) ?? settable[0];
  const switches = all.filter((each) => (paused ? each === toSet : isOn(object, each)));
  if (switches.length === 0) return undefined;
  const fields = switches.flatMap((each) => ("spec" in each ? [[each.spec, paused]] : []));
  const annotations = switches.flatMap((each) =>
    "annotation" in each ? [[each.annotation, paused ? each.value : null]] : [],
  );
  return {
    ...(fields.length > 0 && { spec: Object.fromEntries(fields) }),
    ...(annotations.length > 0 && { metadata: { annotations: Object.fromEntries(annotations) } }),
  };
}

/** Where the profile's switches are, whether or not they are on. */
export function switchPaths(profile: Profile): string[][] {
  return (profile.paused ?? []).map(pathOf);
}

function isOn(object: KubeObject, pause: PauseSwitch): boolean {
  const value = field(object, ...pathOf(pause));
  if ("spec" in pause) return value === true;
  return value !== undefined && (pause.matches?.test(String(value)) ?? true);
}

function pathOf(pause: PauseSwitch): string[] {
  return "spec" in pause ? ["spec", pause.spec] : ["metadata", "annotations", pause.annotation];
}
