// Jobs and pods, which can end.
import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { type HealthReading, healthByVerdict, reading } from "../claims/health.ts";
import { podFault } from "../pod-fault.ts";
import {
  condition,
  count,
  hasStatus,
  integer,
  listOf,
  observedGeneration,
  text,
  trueCondition,
} from "../signals.ts";
import {
  applied,
  failed,
  failedBy,
  type Inference,
  notCurrent,
  unknown,
  working,
  workingOn,
} from "../verdict.ts";
import type { Profile } from "./profile.ts";

export const JOB: Profile = {
  name: "Job",
  owns: ["batch/Job"],
  judge: job,
  health: jobHealth,
};

export const POD: Profile = { name: "Pod", owns: ["/Pod"], judge: pod, health: podHealth };

/** A Job's status names no generation, but its end is final. */
function job(object: KubeObject): Inference {
  const failure = trueCondition(object, "Failed") ?? trueCondition(object, "FailureTarget");
  const complete = trueCondition(object, "Complete");
  if (failure) return { ...failedBy(failure), code: "Final" };
  if (complete) return { ...applied("it is complete", complete.since), code: "Final" };
  const queue = text(object.metadata, "labels", "kueue.x-k8s.io/queue-name");
  if (queue && field(object.spec, "suspend") === true) return working(`it waits for its queue ${queue}`);
  if (!hasStatus(object)) return unknown("it has no status");
  const counts = ["active", "succeeded", "failed"].map((name) => `${count(object, name)} ${name}`);
  return working(`pods: ${counts.join(", ")}`);
}

/** A Job may rightly run for hours. Before Kubernetes 1.24 it does not count its ready pods. */
function jobHealth(object: KubeObject, inference: Inference): HealthReading {
  const active = count(object, "active");
  const ready = integer(field(object.status, "ready")) ?? (count(object, "failed") > 0 ? 0 : active);
  const runs = inference.verdict === "working" && active > 0 && ready >= active;
  return runs ? reading("Healthy", inference.why) : healthByVerdict(inference);
}

/** Ready is False for a pod that has completed or is starting, and neither is a failure. */
function pod(object: KubeObject): Inference {
  const phase = text(object.status, "phase");
  const ready = condition(object, "Ready");
  const fault = podFault(object);
  if (phase === "Succeeded") return { ...applied("it has completed", ready?.since), code: "Final" };
  if (phase === "Failed") {
    const why = fault?.reason ?? text(object.status, "message") ?? "its phase is Failed";
    return { ...failed(why, ready?.since), code: "Final" };
  }
  if (!hasStatus(object)) return unknown("it has no status");
  // Before Kubernetes 1.34 a pod's status names no generation.
  const observed = ready?.generation ?? observedGeneration(object);
  const stale = observed === undefined ? undefined : notCurrent(object, observed);
  if (stale) return stale;
  // A node may yet be added for a pod that fits on none.
  if (fault) return (fault.code === "Unschedulable" ? working : failed)(fault.reason, fault.since);
  if (ready?.status !== "True") return ready ? workingOn(ready) : working(`its phase is ${phase}`);
  if (observed !== undefined || object.metadata.generation === 1 || runsItsImages(object)) {
    return applied("it is Ready", ready.since);
  }
  return unknown("it is Ready, but its status does not show the images of its spec");
}

function podHealth(object: KubeObject, inference: Inference, now?: number): HealthReading {
  const fault = podFault(object, now);
  if (fault) return reading("Degraded", fault.reason, fault.since);
  const ready = trueCondition(object, "Ready");
  return inference.verdict === "unknown" && ready
    ? reading("Healthy", "it is Ready", ready.since)
    : healthByVerdict(inference);
}

/** The image is what an edit of a running pod changes. The runtime adds the default registry and tag to its name. */
function runsItsImages({ spec, status }: KubeObject): boolean {
  const statuses = listOf(field(status, "containerStatuses"));
  return listOf(field(spec, "containers")).every((container) => {
    const running = statuses.find((each) => text(each, "name") === text(container, "name"));
    const wanted = text(container, "image") ?? "";
    const digest = /@.*/.exec(wanted)?.[0];
    if (digest) return text(running, "imageID")?.endsWith(digest);
    return [`/${wanted}`, `/${wanted}:latest`].some((name) => `/${text(running, "image")}`.endsWith(name));
  });
}
