import type { KubeObject } from "../../../json/object.ts";
import { groupKind } from "../../../status/related.ts";
import { examineBudget } from "./budget.ts";
import { CALLER_KINDS, examineCaller } from "./callers.ts";
import { examineClaim } from "./claim.ts";
import type { Examination, Examined } from "./examination.ts";
import { examinePod } from "./pod.ts";
import { examineService } from "./service.ts";
import { examineTls } from "./tls.ts";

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

async function examineIngress(examined: Examined): Promise<Examination> {
  const backends = await examineCaller(examined);
  const tls = backends.problem ? {} : await examineTls(examined);
  return {
    problem: backends.problem ?? tls.problem,
    links: [backends, tls].flatMap(({ links = [] }) => links),
    unread: [backends, tls].flatMap(({ unread = [] }) => unread),
  };
}

export function failsSilently(object: KubeObject): boolean {
  return SILENT.has(groupKind(object));
}
