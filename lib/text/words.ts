import { type KubeObject, splitApiVersion } from "../json/object.ts";

/** One unit, rounded down. Clocks differ, so a time that seems to be ahead is 0s. */
export function age(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

export function ago(time: number, now: number): string {
  return `${age(now - time)} ago`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** `a, b and c`, naming at most `limit`. */
export function listed(items: string[], limit = 3): string {
  const shown = items.length > limit ? [...items.slice(0, limit), `${items.length - limit} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

export function capitalised(clause: string): string {
  return clause.charAt(0).toUpperCase() + clause.slice(1);
}

/** An operator's message may bring its own full stop. */
export function sentence(text: string): string {
  return /[.!?]$/.test(text.trimEnd()) ? text.trimEnd() : `${text.trimEnd()}.`;
}

/** Kinds such as ConfigMap have no generation. */
export function revisionName(generation: number | undefined, otherwise = "the current content"): string {
  return generation === undefined ? otherwise : `generation ${generation}`;
}

/** Given to kubectl without a group, each of these means Kubernetes' own kind. */
const BUILT_IN_KINDS =
  /^(Service|Node|Pod|Ingress|Deployment|StatefulSet|DaemonSet|Job|CronJob|Secret|ConfigMap|Role|Namespace|Event)$/;

/** `bucket/photos`, or with its group as `kubectl get -o name` prints it. */
export function objectName({ apiVersion, kind, metadata }: KubeObject, qualified = false): string {
  const { group } = splitApiVersion(apiVersion);
  const isNamesake = BUILT_IN_KINDS.test(kind) && group.includes(".") && !group.endsWith(".k8s.io");
  return `${kind.toLowerCase()}${(qualified || isNamesake) && group ? `.${group}` : ""}/${metadata.name ?? "(unnamed)"}`;
}

/** A command for the reader to paste into a shell. */
export function commandLine(...words: string[]): string {
  return words.map(quoted).join(" ");
}

/** One word to a shell. Advice quotes names too: it stands where commands do, and may be pasted like one. */
export function quoted(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The arguments that name the object to kubectl. */
export function objectArguments(object: KubeObject): string[] {
  const { namespace } = object.metadata;
  return [objectName(object, true), ...(namespace ? ["-n", namespace] : [])];
}

export function kubectl(verb: string, object: KubeObject, ...flags: string[]): string {
  return commandLine("kubectl", ...verb.split(" "), ...objectArguments(object), ...flags);
}
