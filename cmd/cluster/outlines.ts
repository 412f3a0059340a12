// Nearly all of a big cluster is fine. Such an object is assessed whole, and then only its outline is kept.

import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { isObject } from "../../lib/json/json.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { type MaskOptions, maskerOf } from "../../lib/masker/masker.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { type Assessment, currentHash } from "../../lib/status/assess.ts";
import { needsAttention } from "../../lib/status/attention.ts";
import { restartedLately } from "../../lib/status/containers.ts";
import { hasStatus } from "../../lib/status/signals.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { Target } from "../kubectl/selection.ts";
import { keepHeapSmall } from "./heap.ts";
import { outlineOf, share } from "./outline-fields.ts";
import type { ClusterReader } from "./reader.ts";

// Past this many objects of a type, one list is quicker than a GET of each.
const MAX_GETS = 100;

/** For `ClusterReader`'s `keep`. With `hashes`, an outline can still show its hash, which takes time to compute. */
export function outliner({
  hashes,
  problems,
  showSecrets,
}: MaskOptions & { hashes: boolean; problems?: boolean }): ClusterReader["keep"] {
  // It knows no object's values, so `withWhole` comes before any message is shown.
  const mask = maskerOf({ redact: [] }, { showSecrets });
  return (item) => {
    if (!isFine(item)) return item;
    const hash = hashes ? currentHash(item, item.assessment) : undefined;
    keepHeapSmall("read");
    // In V8, each `{ ...item, more }` has a hidden class of its own, which is larger than the object.
    return Object.assign({}, item, {
      object: outlineOf(item.object),
      assessment: compact(item.assessment, problems && item.object.metadata.ownerReferences !== undefined),
      missingRecord: share(item.missingRecord),
      mask,
      outline: share({ hash, hasStatus: hasStatus(item.object) }),
    });
  };
}

/** Its parts are alike for thousands of objects, but for their times. `hasNoRow`: not even its own time is shown. */
function compact(assessment: Assessment, hasNoRow?: boolean): Assessment {
  const copy: Record<string, unknown> = Object.assign({}, assessment, hasNoRow ? { since: undefined } : {});
  for (const key in copy) {
    const part = copy[key];
    const timeless = isObject(part) && "since" in part ? Object.assign({}, part, { since: undefined }) : part;
    copy[key] = hasNoRow || typeof part !== "object" ? timeless : share(timeless);
  }
  return (hasNoRow ? share(copy) : copy) as Assessment;
}

/** Time alone cannot make it a problem. */
function isFine({ object, tracker, source, assessment }: Assessed): boolean {
  const { state, health } = assessment;
  if (tracker || source || health.health === "Progressing" || needsAttention(assessment, Infinity))
    return false;
  return !restartedLately(object, serverNow()) && (state === "Applied" || state === "Unknown");
}

/** The rows, with the whole object read again for each that is an outline and needs attention for its children's sake. */
export async function withWhole<Row extends Assessed>(reader: ClusterReader, rows: Row[]): Promise<Row[]> {
  const now = serverNow();
  const byType = new Map<ResourceType, Row[]>();
  for (const row of rows) {
    if (row.outline && row.type && needsAttention(row.assessment, now))
      getOrCreate(byType, row.type, () => []).push(row);
  }
  if (byType.size === 0) return rows;
  const targets = [...byType].flatMap(([type, some]): Target[] => {
    const named = some.map(({ object: { metadata } }) => ({
      type,
      namespace: metadata.namespace,
      name: metadata.name,
    }));
    if (named.length <= MAX_GETS) return named;
    const [namespace, another] = new Set(named.map((each) => each.namespace));
    return [{ type, namespace: another ? undefined : namespace }];
  });
  const wanted = new Set([...byType.values()].flat().map(({ object }) => object.metadata.uid));
  const { found } = await reader.inspect(targets, (item) =>
    wanted.has(item.object.metadata.uid) ? item : undefined,
  );
  const wholes = new Map(found.map((item) => [item.object.metadata.uid, item]));
  return rows.map((row) => {
    const whole = wholes.get(row.object.metadata.uid);
    return whole ? { ...row, object: whole.object, mask: whole.mask, outline: undefined } : row;
  });
}
