// What `import … from "kubectl-reconcile"` gives an operator.

export type { Announcement, FinishReply, Inputs, Reason } from "../api/protocol.ts";
export type { Stamp } from "../api/stamp.ts";
export type { Change } from "../diff/diff.ts";
export type { Json, JsonObject } from "../json/json.ts";
export type { ObjectMeta } from "../json/object.ts";
export { KubeError } from "../kube/errors.ts";
export type { ObjectRef } from "../kube/resource.ts";
export type { ChangesOptions } from "./changes.ts";
export { Client, type ClientOptions, connect, isDeleted } from "./client.ts";
export { createOrUpdate, type OperationResult } from "./create-or-update.ts";
export { SidecarError } from "./endpoint.ts";
export type { KubeConfigLike } from "./kubeconfig.ts";
export type { MetadataLike, ObjectLike } from "./objects.ts";
export type { FreshPlan, Plan, Unfinished, WorkPlan } from "./plan.ts";
export { AttemptError, type Pending, type ReconcileResult, type Report, type Work } from "./reconcile.ts";
export {
  type Conversion,
  type Kind,
  type ObjectOf,
  type Resource,
  Scheme,
  type Unstructured,
} from "./scheme.ts";
export { type BeginOptions, Sidecar, type SidecarOptions } from "./sidecar.ts";
export { Fake, type FakePlan } from "./steps/fake.ts";
export {
  type CleanUp,
  pending,
  type Step,
  type StepFunction,
  type StepRun,
  TerminalError,
  waiting,
} from "./steps/step.ts";
export { Steps, type StepsOptions, type StepsResult } from "./steps/steps.ts";
