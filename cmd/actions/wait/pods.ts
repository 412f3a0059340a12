import type { KubeObject } from "../../../lib/json/object.ts";
import { unmasked } from "../../../lib/masker/masker.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { mainOwnerOf } from "../../../lib/status/children.ts";
import { podFault } from "../../../lib/status/pod-fault.ts";
import { isOutdated } from "../../../lib/status/pod-origin.ts";
import { text } from "../../../lib/status/signals.ts";
import { objectName } from "../../../lib/text/words.ts";

/** A pod that fits on no node is left out, as an autoscaler may add one. So is one that a Job will replace. */
const CANNOT_START = ["ImagePull", "CannotStart", "Crashing", "OutOfMemory"];
/** Words for the first such pod of the current spec. Those of an earlier one may be what the edit is to mend. */
export function podThatCannotStart(root: Assessed, descendants: Assessed[]): string | undefined {
  const byUid = new Map([root, ...descendants].map(({ object }) => [object.metadata.uid, object]));
  const ownerOf = (object?: KubeObject): KubeObject | undefined => {
    const uid = object && text(mainOwnerOf(object), "uid");
    return uid ? byUid.get(uid) : undefined;
  };
  for (const { object, mask, assessment } of descendants) {
    const fault = podFault(object);
    const isLive = assessment.state !== "Deleting" && assessment.inference.code !== "Final";
    if (!fault || !isLive || !CANNOT_START.includes(fault.code)) continue;
    const owner = ownerOf(object);
    if (!isOutdated(object, owner, ownerOf(owner)))
      return `${objectName(object)}: ${mask.text(unmasked(fault.message))}`;
  }
  return undefined;
}
