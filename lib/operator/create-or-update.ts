import { equalJson, type Json, parseJson, stringifyJson } from "../json/json.ts";
import { backoffMs } from "../kube/backoff.ts";
import { pause } from "../kube/deadline.ts";
import { KubeError } from "../kube/errors.ts";
import { type Client, refOf } from "./client.ts";
import { type ObjectLike, toResource } from "./objects.ts";
import { describe, type Resource } from "./scheme.ts";

export type OperationResult = "created" | "updated" | "unchanged";

// Each round has a winner, so this many writers of one object all get through.
const MAX_ROUNDS = 10;
const BACKOFF = { firstMs: 20, maxMs: 5000 };

/**
 * Makes the cluster's copy of `object` what `mutate` says.
 *
 * `object` names the target. If that exists, `object` is first overwritten with it, so put all desired
 * state in `mutate`, which edits `object` in place and runs once per try, on create as on update.
 * Afterwards `object` holds what the server stored. No scheme is applied, so unknown fields survive.
 */
export async function createOrUpdate<Types>(
  client: Client<Types>,
  given: ObjectLike,
  mutate: () => unknown,
): Promise<OperationResult> {
  const seed = copy(toResource(given));
  // It is overwritten with a whole object before anything reads it.
  const object = given as Resource;
  for (let round = 1; ; round++) {
    const live = await client.unstructured.get(seed, refOf(seed));
    overwrite(object, live ?? seed);
    await mutate();
    checkIdentity(live ?? seed, object);
    if (live && sameContent(live, object)) return "unchanged";
    try {
      overwrite(object, await client.unstructured[live ? "update" : "create"](object));
      // The server may have put back all that `mutate` left out: defaults, or a Service's allocations.
      return !live ? "created" : sameContent(live, object) ? "unchanged" : "updated";
    } catch (error) {
      if (round === MAX_ROUNDS || !lostRace(error, Boolean(live))) throw error;
      await pause(backoffMs(round, BACKOFF));
    }
  }
}

function checkIdentity(before: Resource, after: Resource): void {
  const identity = (object: Resource): string => `${describe(object)} (${object.apiVersion})`;
  if (identity(before) !== identity(after)) {
    throw new Error(
      `mutate changed ${identity(before)} into ${identity(after)}: it may not change the name, namespace or kind`,
    );
  }
}

/** A 404 on create is a missing namespace, which no retry mends. */
function lostRace(error: unknown, existed: boolean): boolean {
  return error instanceof KubeError && (error.status === 409 || (existed && error.status === 404));
}

function sameContent(a: Resource, b: Resource): boolean {
  const content = ({
    metadata: { resourceVersion: _, managedFields: __, ...metadata },
    ...rest
  }: Resource): Json => parseJson(stringifyJson({ ...rest, metadata }));
  return equalJson(content(a), content(b));
}

function overwrite(target: Resource, source: Resource): void {
  for (const key of Object.keys(target)) Reflect.deleteProperty(target, key);
  Object.assign(target, copy(source));
}

function copy(object: Resource): Resource {
  return parseJson(stringifyJson(object)) as Resource;
}
