import { execa, type Result } from "execa";
import { parseManifests } from "../../../lib/kube/manifests.ts";
import { pluginCommand } from "../../harness/programs.ts";

export const TRACK = ["--track", "buckets.demo.example.com"];
export const IMAGE = ["--image", "registry.example/reconcile-sidecar:0.3.0"];
export const ARGS = [...TRACK, ...IMAGE];

/** The built plugin's `inject -f -`, with no cluster and no kubeconfig. */
export function inject(input: string, args = ARGS, env = {}): Promise<Result<{ encoding: "utf8" }>> {
  return execa(...pluginCommand(["inject", "-f", "-", ...args]), {
    input,
    reject: false,
    stripFinalNewline: false,
    env: { KUBECONFIG: "/dev/null", KUBERNETES_SERVICE_HOST: "", ...env },
  });
}

export function objectsOf(text: string) {
  return parseManifests(text, "the output");
}

export function podIn(text: string) {
  return objectsOf(text).find(({ spec }) => spec?.template).spec.template.spec;
}

export function sidecarIn(text: string) {
  return podIn(text).initContainers.at(-1);
}

/** A Deployment that meets the restricted Pod Security standard. */
export function deployment({ name = "op", namespace = "ops", pod = {}, container = {} } = {}) {
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const containers = [{ name: "manager", image: "operator:1", securityContext, ...container }];
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace },
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { serviceAccountName: name, containers, ...pod },
      },
    },
  };
}
