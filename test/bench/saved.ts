// `--local` on a large List, as YAML and as JSON.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import type { KubeObject } from "../../lib/json/object.ts";
import { PRINTED_YAML } from "../../lib/kube/yaml.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { type Usage, usageOf } from "./commands.ts";
import { type Figure, median, ratio } from "./measure.ts";
import { rounds, size } from "./sizes.ts";

const PODS = size(20_000);
const NAME = "pod-name";

export async function benchSaved(): Promise<Figure[]> {
  const dir = mkdtempSync(join(tmpdir(), "saved-"));
  try {
    const copies = (text: string): string[] =>
      Array.from({ length: PODS }, (_, index) => text.replaceAll(NAME, `web-${index}`));
    const items = copies(stringify([pod()], { ...PRINTED_YAML, indentSeq: false }));
    const yaml = `apiVersion: v1\nitems:\n${items.join("")}kind: List\n`;
    const json = `{"apiVersion": "v1", "kind": "List", "items": [${copies(JSON.stringify(pod(), undefined, 4))}]}`;
    writeFileSync(join(dir, "list.yaml"), yaml);
    writeFileSync(join(dir, "list.json"), json);
    const usage = (file: string): Promise<Usage> =>
      usageOf({ dir, env: {} } as ControlPlane, ["status", "--local", "--problems", "-f", join(dir, file)], {
        prints: `No problems in ${PODS} objects`,
      });
    const [ofYaml, ofJson]: [Usage[], Usage[]] = [[], []];
    for (let round = 0; round < rounds(3); round++) {
      ofYaml.push(await usage("list.yaml"));
      ofJson.push(await usage("list.json"));
    }
    const [peak, fileSize] = [median(ofYaml.map(({ megabytes }) => megabytes)), yaml.length / 1e6];
    const time = (all: Usage[]): number => median(all.map(({ ms }) => ms));
    return [
      {
        name: `--local on a YAML List of ${PODS} pods, peak memory over the file's size`,
        value: peak / fileSize,
        from: `${peak.toFixed(0)} MB / ${fileSize.toFixed(0)} MB`,
      },
      ratio("Its time, over that of the same objects as JSON", time(ofYaml), time(ofJson)),
    ];
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** A running pod, with the fields that the API server and a kubelet add. */
function pod(): KubeObject {
  const time = "2026-01-02T03:04:05Z";
  const image = "registry.example.com/shop/web:1.24.3";
  const mount = {
    mountPath: "/var/run/secrets/kubernetes.io/serviceaccount",
    name: "kube-api-access",
    readOnly: true,
  };
  const tolerations = ["not-ready", "unreachable"].map((taint) => ({
    effect: "NoExecute",
    key: `node.kubernetes.io/${taint}`,
    operator: "Exists",
    tolerationSeconds: 300,
  }));
  const conditions = [
    "PodReadyToStartContainers",
    "Initialized",
    "Ready",
    "ContainersReady",
    "PodScheduled",
  ].map((type) => ({ lastProbeTime: null, lastTransitionTime: time, status: "True", type }));
  const container = {
    env: ["HOST", "PORT", "REGION"].map((name) => ({ name, value: `${name} of ${NAME}` })),
    image,
    imagePullPolicy: "IfNotPresent",
    name: "web",
    ports: [{ containerPort: 8080, name: "http", protocol: "TCP" }],
    readinessProbe: { failureThreshold: 3, httpGet: { path: "/ready", port: "http" }, periodSeconds: 10 },
    resources: { limits: { memory: "256Mi" }, requests: { cpu: "100m", memory: "128Mi" } },
    terminationMessagePath: "/dev/termination-log",
    volumeMounts: [mount],
  };
  const running = {
    image,
    name: "web",
    ready: true,
    restartCount: 0,
    state: { running: { startedAt: time } },
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      creationTimestamp: time,
      labels: { app: "web" },
      name: NAME,
      namespace: "shop",
      uid: `uid-${NAME}`,
    },
    spec: {
      containers: [container],
      dnsPolicy: "ClusterFirst",
      nodeName: "node-1",
      restartPolicy: "Always",
      tolerations,
    },
    status: {
      conditions,
      containerStatuses: [running],
      phase: "Running",
      podIP: "10.0.0.1",
      startTime: time,
    },
  };
}
