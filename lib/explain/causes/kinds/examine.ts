import type { KubeObject } from "../../../json/object.ts";
import { groupKind } from "../../../status/related.ts";
import { examineAutoscaler } from "./autoscaler.ts";
import { examineBudget } from "./budget.ts";
import { CALLER_KINDS, examineCaller } from "./callers.ts";
import { examineClaim } from "./claim.ts";
import type { Examination, Examined } from "./examination.ts";
import { examineIngress } from "./ingress.ts";
import { examinePod } from "./pod.ts";
import { examineService } from "./service.ts";

type Examiner = (examined: Examined) => Examination | Promise<Examination>;

/** These can be broken though their status looks well, or they have none. */
const SILENT = new Map<string, Examiner>([
  ["/Service", examineService],
  ["policy/PodDisruptionBudget", examineBudget],
  ...CALLER_KINDS.map((kind) => [kind, examineCaller] as const),
  ["networking.k8s.io/Ingress", examineIngress],
]);
const EXAMINERS = new Map<string, Examiner>([
  ...SILENT,
  ["/Pod", examinePod],
  ["autoscaling/HorizontalPodAutoscaler", examineAutoscaler],
  ["/PersistentVolumeClaim", examineClaim],
]);

/** A closer look at the kinds whose status does not say what is wrong with them. */
export async function examine(examined: Examined): Promise<Examination> {
  const { object, isPart } = examined;
  if (object.metadata.deletionTimestamp) return {};
  const found = (await EXAMINERS.get(groupKind(object))?.(examined)) ?? {};
  // An owner answers only for what is proven of the path itself. Its own workloads tell of the pods behind a Service.
  return isPart && (found.problem?.likely || (object.kind === "Service" && found.links)) ? {} : found;
}

export function failsSilently(object: KubeObject): boolean {
  return SILENT.has(groupKind(object));
}
