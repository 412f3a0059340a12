// How a command that writes selects its objects, and goes through them.
import pLimit from "p-limit";
import { concernsOneRead } from "../cluster/operators.ts";
import type { ClusterReader, InCluster } from "../cluster/reader.ts";
import { isUnasked, namesNothing, selectTargets } from "../cluster/select.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import type { WriteFlags } from "./flags.ts";
import { Refused } from "./refusal.ts";

/** One object, as each operator that tracks it sees it. */
export type Views = [InCluster, ...InCluster[]];

// Each write wakes the operator, so a whole fleet is not sent at once.
const CONCURRENT_WRITES = 4;

/** Objects that are not named take `-l` or `--all`. `done` is a participle, such as `triggered`. */
export async function selectToWrite(
  reader: ClusterReader,
  args: string[],
  flags: WriteFlags,
  done: string,
): Promise<{ targets: Target[]; asked: InCluster[] }> {
  const broad = flags.all || flags.selector;
  const unnamed = new UsageError("name an object as TYPE/NAME, or select several with -l or --all");
  if (namesNothing(args, flags) && !broad) throw unnamed;
  const targets = await selectTargets(reader, args, flags);
  if (!broad && targets.some(({ name }) => !name)) throw unnamed;

  const { found, errors } = await reader.inspect(targets);
  errors.forEach(reportError);
  const asked = found.filter((item) => !isUnasked(item, args, flags));
  if (asked.length === 0 && errors.length === 0) throw new Error(`no object matches, so none was ${done}`);
  return { targets, asked };
}

export function viewsByObject(items: InCluster[]): Map<string, Views> {
  const objects = new Map<string, Views>();
  for (const item of items) objects.set(identityOf(item), [item, ...(objects.get(identityOf(item)) ?? [])]);
  return objects;
}

export function identityOf({ type, object }: InCluster): string {
  return targetIdentity({ type, namespace: object.metadata.namespace, name: object.metadata.name });
}

export function targetIdentity({ type, namespace, name }: Target): string {
  return [type.group, type.plural, namespace, name].join("/");
}

/** Goes on past an object that is refused, missing or forbidden. Gives the results of the others. */
export async function writeEach<T>(objects: Views[], write: (views: Views) => Promise<T>): Promise<T[]> {
  const results = await pLimit(CONCURRENT_WRITES).map(objects, (views) =>
    reportingRefusal(() => write(views)),
  );
  return results.filter((result) => result !== undefined);
}

/** Undefined, once it is reported, for an error that concerns only this object. */
export async function reportingRefusal<T>(write: () => Promise<T>): Promise<T | undefined> {
  try {
    return await write();
  } catch (error) {
    if (!(error instanceof Refused) && !concernsOneRead(error)) throw error;
    reportError(error);
    return undefined;
  }
}
