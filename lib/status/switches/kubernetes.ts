import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { counted, kubectl } from "../../text/words.ts";
import { count, trueCondition } from "../signals.ts";
import { commandFor, HAS_ENDED, NEEDS_NO_REQUEST, restartsBy, type Switches } from "./switches.ts";

/** Kubernetes reviews every API under `k8s.io`, so nothing there is guessed at. */
export function isKubernetesGroup(group: string): boolean {
  return !group.includes(".") || group.endsWith(".k8s.io");
}

export function kubernetes(object: KubeObject): Switches {
  switch (`${splitApiVersion(object.apiVersion).group}/${object.kind}`) {
    case "apps/Deployment":
      return {
        pauses: [{ spec: "paused" }],
        pauseCaveat: "a paused Deployment holds only rollouts, and still scales",
        triggerIgnored: restartsBy(kubectl("rollout restart", object)),
      };
    case "apps/StatefulSet":
    case "apps/DaemonSet":
      return { triggerIgnored: restartsBy(kubectl("rollout restart", object)) };
    case "apps/ReplicaSet":
    case "/ReplicationController":
      return { triggerIgnored: NEEDS_NO_REQUEST };
    case "batch/CronJob":
      return {
        pauses: [{ spec: "suspend" }],
        pauseCaveat: "the Jobs that a CronJob has started run on",
        resumeCaveat:
          "a CronJob starts its last missed run at once, unless startingDeadlineSeconds has passed",
        triggerIgnored: `only its schedule starts a Job; to start one now, run \`${runNow(object)}\``,
      };
    case "batch/Job":
      return withKueue(object, job(object));
    default:
      return {};
  }
}

function job(object: KubeObject): Switches {
  const hasEnded = trueCondition(object, "Complete") ?? trueCondition(object, "Failed");
  const active = count(object, "active");
  return {
    pauses: [{ spec: "suspend" }],
    noPause: hasEnded && HAS_ENDED,
    pauseHarm:
      active > 0 ? `suspending it deletes ${counted(active, "running pod")}, whose work is lost` : undefined,
    triggerIgnored: "its controller reads no request, and runs nothing again; create another Job",
  };
}

function runNow(cronJob: KubeObject): string {
  const { name } = cronJob.metadata;
  return commandFor(cronJob, "kubectl", "create", "job", `${name}-now`, `--from=cronjob/${name}`);
}

/** Kueue keeps a job of any kind suspended until its queue admits it. */
export function withKueue({ metadata }: KubeObject, switches: Switches): Switches {
  const queue = metadata.labels?.["kueue.x-k8s.io/queue-name"];
  if (queue === undefined) return switches;
  const setBy = `Kueue sets its spec.suspend, as the queue ${queue} admits it; to hold it, set spec.active of its Workload to false`;
  return { ...switches, setBy };
}
