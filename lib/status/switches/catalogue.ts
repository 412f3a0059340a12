// Which switches each kind has. An entry names only kinds whose controller reads the switch, as its source shows.
import { field } from "../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { condition } from "../signals.ts";
import { argo } from "./argo.ts";
import { clusterApi } from "./cluster-api.ts";
import { crossplane, isCrossplanes } from "./crossplane.ts";
import { externalSecrets } from "./external-secrets.ts";
import { artifactGenerator, flux } from "./flux.ts";
import { gardener } from "./gardener.ts";
import { kserve } from "./kserve.ts";
import { isKubernetesGroup, kubernetes, withKueue } from "./kubernetes.ts";
import { openTelemetry } from "./open-telemetry.ts";
import { ray } from "./ray.ts";
import {
  type Amendment,
  ANY_ANNOTATION,
  ANY_VALUE,
  COPIED_ANNOTATION,
  GUESSED,
  ignoresPause,
  ROLLS_PODS,
  type Switches,
} from "./switches.ts";

/** Undefined for a kind of the group of which nothing is known. */
type Entry = (object: KubeObject) => Switches | undefined;

/** By API group. An entry also stands for the groups below its own, unless one of those has an entry. */
const BY_GROUP = new Map<string, [operator: string, Entry]>([
  ["toolkit.fluxcd.io", ["Flux", flux]],
  ["source.extensions.fluxcd.io", ["Flux", artifactGenerator]],
  ["cert-manager.io", ["cert-manager", () => ({ trigger: ANY_ANNOTATION })]],
  ["crossplane.io", ["Crossplane", crossplane]],
  ["upbound.io", ["Crossplane", crossplane]],
  ["monitoring.coreos.com", ["Prometheus", prometheus]],
  ["cluster.x-k8s.io", ["Cluster API", clusterApi]],
  ["argoproj.io", ["Argo", argo]],
  ["external-secrets.io", ["external-secrets", externalSecrets]],
  ["core.gardener.cloud", ["Gardener", gardener]],
  ["extensions.gardener.cloud", ["Gardener", gardener]],
  ["knative.dev", ["Knative", knative]],
  ["serving.kserve.io", ["KServe", kserve]],
  ["opentelemetry.io", ["OpenTelemetry", openTelemetry]],
  ["strimzi.io", ["Strimzi", strimzi]],
  ["postgresql.cnpg.io", ["CloudNativePG", cloudNativePg]],
  ["keda.sh", ["KEDA", keda]],
  ["services.k8s.aws", ["ACK", ack]],
  ["rabbitmq.com", ["RabbitMQ", rabbitMq]],
  ["ray.io", ["KubeRay", ray]],
]);

/** `profile` is the object's, which has what its user has added. */
export function switchesOf(object: KubeObject, profile?: { name: string; switches?: Amendment[] }): Switches {
  return (profile?.switches ?? []).reduce((base, amend) => amend(base, object), builtIn(object));
}

function builtIn(object: KubeObject): Switches {
  const { group } = splitApiVersion(object.apiVersion);
  if (isKubernetesGroup(group)) return { operator: "Kubernetes", ...kubernetes(object) };
  const labels = group.split(".");
  const [operator, entry] =
    labels.map((_, at) => BY_GROUP.get(labels.slice(at).join("."))).find(Boolean) ?? [];
  const known = entry?.(object);
  if (known) return { operator, ...known };
  if (isCrossplanes(object)) return { operator: "Crossplane", ...crossplane(object) };
  return isHelmOperators(object) ? { trigger: ANY_ANNOTATION } : withKueue(object, GUESSED);
}

/** The Operator SDK's, whose kinds can be in any group. Their spec is a chart's values, so no field is a switch. */
function isHelmOperators(object: KubeObject): boolean {
  const failure = condition(object, "ReleaseFailed") ?? condition(object, "Irreconcilable");
  return (
    field(object.status, "deployedRelease") !== undefined ||
    Boolean(failure && condition(object, "Initialized"))
  );
}

function prometheus(object: KubeObject): Switches {
  if (!/^(Prometheus|PrometheusAgent|Alertmanager|ThanosRuler)$/.test(object.kind)) {
    return { noPause: ignoresPause(object, "the server that selects it"), trigger: ANY_ANNOTATION };
  }
  return {
    pauses: [{ spec: "paused" }],
    trigger: ANY_ANNOTATION,
    triggerHarm: "annotations feed the hash of its StatefulSet, so a new one updates that too",
  };
}

function knative({ kind }: KubeObject): Switches {
  return { trigger: COPIED_ANNOTATION, triggerHarm: kind === "Revision" ? ROLLS_PODS : undefined };
}

function strimzi(object: KubeObject): Switches {
  const trigger = ANY_ANNOTATION;
  if (/^Kafka(|Bridge|Connect|Connector|MirrorMaker2?|Rebalance|Topic|User)$/.test(object.kind)) {
    const pause = { annotation: "strimzi.io/pause-reconciliation", value: "true", matches: /^true$/i };
    return { pauses: [pause], trigger };
  }
  const cluster = object.metadata.labels?.["strimzi.io/cluster"];
  const kafka = cluster ? `its Kafka, kafka/${cluster},` : "its Kafka";
  return { noPause: ignoresPause(object, object.kind === "KafkaNodePool" ? kafka : undefined), trigger };
}

function cloudNativePg({ kind }: KubeObject): Switches | undefined {
  if (kind !== "Cluster") return undefined;
  return {
    pauses: [{ annotation: "cnpg.io/reconciliationLoop", value: "disabled" }],
    pauseHarm: "a paused Cluster has no failover, so the database stays down if its primary fails",
    trigger: { annotation: "cnpg.io/reloadedAt" },
  };
}

function keda(object: KubeObject): Switches {
  const triggerIgnored = "the only annotations that wake it also change how it scales";
  if (!/^Scaled(Object|Job)$/.test(object.kind)) return { noPause: ignoresPause(object), triggerIgnored };
  // KEDA takes a value that it cannot parse for true.
  const paused = { annotation: "autoscaling.keda.sh/paused", value: "true", matches: /^(?!(0|f|false)$)/i };
  if (object.kind === "ScaledJob") {
    return {
      pauses: [paused],
      pauseCaveat: "a paused ScaledJob starts no Job, so its queue grows",
      triggerIgnored,
    };
  }
  return {
    pauses: [paused, { annotation: "autoscaling.keda.sh/paused-replicas", matches: ANY_VALUE }],
    pauseCaveat: "a paused ScaledObject keeps its present replicas, even none, whatever the load",
    triggerIgnored,
  };
}

function ack(): Switches {
  return { triggerIgnored: "it ignores annotations: only a new generation wakes it" };
}

function rabbitMq({ kind }: KubeObject): Switches | undefined {
  if (kind !== "RabbitmqCluster") return undefined;
  return { pauses: [{ label: "rabbitmq.com/pauseReconciliation", value: "true" }] };
}
