import type { KubeObject } from "../../../json/object.ts";
import { groupKind } from "../../../status/related.ts";
import { examineBudget } from "./budget.ts";
import { CALLER_KINDS, examineCaller } from "./callers.ts";
import { examineClaim } from "./claim.ts";
import type { Examination, Examined } from "./examination.ts";
import { examinePod } from "./pod.ts";
import { examineService } from "./service.ts";

type Examiner = (examined: Examined) => Examination | Promise<Examination>;

/** These can be broken though their status looks well, or they have none. */
const SILENT = new Map<string, Examiner>([
  ["/Service", examineService],
  ["policy/PodDisruptionBudget", examineBudget],
  ...CALLER_KINDS.map((kind) => [kind, examineCaller] as const),
]);
const EXAMINERS = new Map<string, Examiner>([
  ...SILENT,
  ["/Pod", examinePod],
  ["/PersistentVolumeClaim", examineClaim],
]);

/** A closer look at the kinds whose status does not say what is wrong with them. */
export async function examine(examined: Examined): Promise<Examination> {
  if (examined.object.metadata.deletionTimestamp) return {};
  return (await EXAMINERS.get(groupKind(examined.object))?.(examined)) ?? {};
}

export function failsSilently(object: KubeObject): boolean {
  return SILENT.has(groupKind(object));
}
