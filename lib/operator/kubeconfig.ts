import type { JsonObject } from "../json/json.ts";

/** A `KubeConfig` of @kubernetes/client-node. */
export type KubeConfigLike = { exportConfig(): string };

/** The kubeconfig file that says the same. */
export function kubeconfigDocument(config: KubeConfigLike): JsonObject {
  return JSON.parse(config.exportConfig(), (key, value) => {
    // In a pod, client-node names the ServiceAccount's token by an auth provider of its own.
    const provider = key === "user" ? value?.["auth-provider"] : undefined;
    if (provider?.name !== "tokenFile") return value ?? undefined;
    return { ...value, "auth-provider": undefined, tokenFile: provider.config.tokenFile };
  });
}
