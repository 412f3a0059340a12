import { isPaused } from "../../api/annotations.ts";
import type { KubeObject } from "../../json/object.ts";
import { kubectl } from "../../text/words.ts";
import { switchesOn } from "./pause.ts";
import type { Switches } from "./switches.ts";

/** The command that resumes the object, or else a clause that says what ends its pause. */
export function whatEndsPause(object: KubeObject, switches: Switches): string | undefined {
  const hasSwitch = !switches.setBy && switchesOn(object, switches).length > 0;
  if (hasSwitch || isPaused(object.metadata.annotations)) return kubectl("reconcile resume", object);
  return switches.pausedOtherwise?.toEnd;
}
