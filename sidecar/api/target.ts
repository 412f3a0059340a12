import { recordName, type SubjectName } from "../../lib/api/names.ts";
import { watchesNamespace } from "../../lib/api/scope.ts";
import { splitApiVersion } from "../../lib/json/object.ts";
import { InvalidInput } from "../../lib/json/validate.ts";
import type { Engine } from "../engine.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { KindWatcher } from "../watch/kind-watcher.ts";
import type { CallTarget } from "./call.ts";
import { Refusal } from "./refusal.ts";

export async function targetOf(
  engine: Engine,
  { apiVersion, kind: kindName, namespace, name }: SubjectName,
): Promise<CallTarget> {
  const { config, lease } = engine.context;
  lease.noteCall();
  engine.calls.local.startServing();
  const { group } = splitApiVersion(apiVersion);
  const { kind, watcher } = await findKind(
    engine,
    `${kindName} in ${apiVersion}`,
    ({ type }) => type.group === group && type.kind === kindName,
  );
  if (kind.type.namespaced && !namespace) throw new InvalidInput("object.metadata.namespace: is required");
  const subject = {
    apiVersion,
    kind: kindName,
    namespace: kind.type.namespaced ? namespace : undefined,
    name,
  };
  if (!watchesNamespace(config, subject.namespace)) {
    throw new Refusal(
      "untracked",
      `namespace ${namespace} is not watched; add it to the sidecar's --watch-namespace`,
    );
  }
  return {
    kind,
    subject,
    key: recordName(config.operator, subject),
    watched: watcher.isHealthyIn(subject.namespace) && engine.recordWatcher.health.healthy,
  };
}

/** A kind that matches none may still be one that a rules entry has yet to resolve. */
export async function findKind(
  engine: Engine,
  wanted: string,
  matches: (kind: WatchedKind) => boolean,
): Promise<{ kind: WatchedKind; watcher: KindWatcher }> {
  const find = (): { kind: WatchedKind; watcher: KindWatcher } | undefined => {
    const watcher = engine.watchers.find(({ kind }) => kind && matches(kind));
    return watcher?.kind && { kind: watcher.kind, watcher };
  };
  const found = find() ?? (await Promise.all(engine.watchers.map(({ started }) => started)).then(find));
  if (found) return found;
  const unresolved = engine.watchers.filter(({ kind }) => !kind);
  if (unresolved.length > 0)
    throw new Refusal("unavailable", unresolved.map(({ problem }) => problem).join("; "));
  const tracked = engine.watchers.map(({ rules }) => rules.resource).join(", ");
  throw new Refusal(
    "untracked",
    `${wanted} is not tracked; add it to the sidecar's rules, which name ${tracked}`,
  );
}
