// Where the tools that collect a cluster's state put containers' logs. Objects say what they are, wherever they lie.

import { sep } from "node:path";
import type { LogName } from "./logs.ts";

const LOG_PATHS = [
  // `oc adm must-gather` and `oc adm inspect`. "insecure" is a second try, without checking the kubelet's certificate.
  /(?:^|\/)namespaces\/(?<namespace>[^/]+)\/pods\/(?<pod>[^/]+)\/(?<container>[^/]+)\/[^/]+\/logs\/(?:current|(?<previous>previous))(?:\.insecure)?\.log$/,
  // Troubleshoot's support bundle.
  /(?:^|\/)pods\/logs\/(?<namespace>[^/]+)\/(?<pod>[^/]+)\/(?<container>[^/]+?)(?<previous>-previous)?(?<!-logs-errors)\.log$/,
];

/** For a file that holds one container's log. */
export function logNameOf(path: string): LogName | undefined {
  const slashed = path.replaceAll(sep, "/");
  const { namespace, pod, container, previous } =
    LOG_PATHS.map((pattern) => pattern.exec(slashed)?.groups).find(Boolean) ?? {};
  return container ? { namespace, pod, container, previous: previous !== undefined } : undefined;
}

/** Velero can keep an object at each API version, and marks the one that `kubectl get` would show. */
export function isPreferredVersion(path: string): boolean {
  return path.includes(`-preferredversion${sep}`);
}
