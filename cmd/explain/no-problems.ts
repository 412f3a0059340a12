import type { Assessed } from "../../lib/status/assess.ts";
import { counted } from "../../lib/text/words.ts";

/** An Unknown object is not a problem, and is not known to be fine either. `total` may count the rows' children too. */
export function noProblems(rows: Assessed[], total = rows.length, namespace?: string): string {
  const unknown = rows.filter(({ assessment }) => assessment.state === "Unknown").length;
  const doubt = unknown > 0 ? `, but the state of ${unknown} is Unknown` : "";
  return `No problems in ${counted(total, "object")}${namespace ? ` in ${namespace} namespace` : ""}${doubt}.`;
}
