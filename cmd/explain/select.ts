import type { Explanation } from "../../lib/explain/findings/explain.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Assessed } from "../../lib/status/assess.ts";

type Explained = { item: Assessed; explanation: Explanation };

/** That no sidecar tracks an object, or that its record cannot be read, is said only for the first one. */
export function sayingOnce(all: Explained[]): Explained[] {
  const said = new Set<string>();
  return all.map(({ item, explanation }) => {
    const { cause, why = "" } = item.missingRecord ?? {};
    const reason = item.type ? why.replace(resourceName(item.type), "") : why;
    const isRepeat = cause !== "absent" && said.has(reason);
    said.add(reason);
    const findings = explanation.findings.filter(({ name }) => !(isRepeat && name === "missingRecord"));
    return { item, explanation: { ...explanation, findings } };
  });
}
