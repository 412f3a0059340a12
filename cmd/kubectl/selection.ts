import type { KubeObject } from "../../lib/json/object.ts";
import { isStatus, KubeError } from "../../lib/kube/errors.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import { UsageError } from "./exit.ts";
import type { SelectionFlags } from "./selection-flags.ts";
import type { Session } from "./session.ts";

/** One object, or all that match. No namespace means every one, or a cluster-scoped type. */
export type Target = {
  type: ResourceType;
  namespace?: string;
  name?: string;
  selector?: string;
  /** The object as the file has it, when it came from `-f`. */
  manifest?: KubeObject;
};

/** Why a target could not be read. */
export type TargetError = KubeError & { target: Target };

export function errorOf(target: Target, error: KubeError): TargetError {
  return Object.assign(error, { target });
}

type Fetched = { objects: KubeObject[]; errors: TargetError[] };

type Word = { type: string; name?: string; single?: boolean };

/** What the command line names, in order and without repeats. It is empty when there is no argument and no `-f`. */
export async function resolveTargets(
  session: Session,
  args: string[],
  flags: SelectionFlags,
): Promise<Target[]> {
  if (flags.filename?.length) {
    if (args.length > 0) throw new UsageError("give either -f or TYPE and NAME arguments, not both");
    return distinct(await fileTargets(session, flags.filename, flags));
  }
  const targets: Target[] = [];
  const words = parseWords(args);
  if (flags.selector && words.some(({ name }) => name)) {
    throw new UsageError("a name cannot be given together with a selector (-l)");
  }
  for (const { type: text, name, single } of words) {
    const types = await (await session.discovery()).resolve(text);
    if (single && types.length > 1)
      throw new UsageError(`"${text}" is a category: TYPE/NAME needs a single type`);
    for (const type of types) {
      if (name && flags.allNamespaces && type.namespaced) {
        throw new UsageError("an object cannot be found by name across all namespaces: use -n instead of -A");
      }
      targets.push({ ...(await typeTarget(session, type, flags)), name });
    }
  }
  return distinct(targets);
}

/** Every object of a type, within `-n`, `-A` and `-l`. */
export async function typeTarget(
  session: Session,
  type: ResourceType,
  flags: SelectionFlags,
): Promise<Target> {
  const namespace = type.namespaced && !flags.allNamespaces ? await session.namespace() : undefined;
  return { type, namespace, selector: flags.selector };
}

/**
 * Like kubectl, a command goes on past an object that is missing or forbidden, and a type that the server fails to
 * list. What would fail every target alike, such as an expired login, is not such an error.
 */
export function concernsOneTarget(error: unknown): error is KubeError {
  // The server waits for a conversion webhook that hangs for longer than we wait for the server.
  return error instanceof KubeError && (![0, 400, 401].includes(error.status) || error.reason === "Timeout");
}

/** Pass each of `errors` to `reportError`. */
export async function tryFetchTarget(session: Session, target: Target): Promise<Fetched> {
  try {
    return { objects: await fetchTarget(session, target), errors: [] };
  } catch (error) {
    if (!concernsOneTarget(error)) throw error;
    return { objects: [], errors: [errorOf(target, error)] };
  }
}

export async function fetchTarget(session: Session, target: Target): Promise<KubeObject[]> {
  const pages: KubeObject[][] = [];
  for await (const page of pagesOf(session, target)) pages.push(page);
  return pages.flat();
}

/** `inParts` is for a caller that keeps little of each object. */
export async function* pagesOf(
  session: Session,
  target: Target,
  { inParts = false } = {},
): AsyncIterable<KubeObject[]> {
  const { type, namespace, name, selector } = target;
  const client = await session.client();
  try {
    if (name) {
      const object = await client.get(type, { namespace, name });
      if (!object) throw notFound(target);
      if (!selector) return yield [object];
    }
    const query = { namespace, labelSelector: selector, fieldSelector: nameSelector(target) };
    for await (const { items } of inParts ? client.parts(type, query) : client.pages(type, query))
      if (items.length > 0) yield items;
  } catch (error) {
    // The type itself is gone. Without a refresh, every run would fail alike until the cache expired.
    if (isStatus(error, 404) && !error.details.name) await (await session.discovery()).refresh();
    throw error;
  }
}

/** The field selector that narrows a list or a watch to the target's name. */
export function nameSelector({ name }: Target): string | undefined {
  return name && `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}

export function notFound({ type, namespace, name }: Target): KubeError {
  const where = namespace ? ` in the namespace "${namespace}"` : "";
  return new KubeError(`${resourceName(type)} "${name}" not found${where}`, {
    status: 404,
    reason: "NotFound",
    details: { name },
  });
}

export function parseWords(args: string[]): Word[] {
  if (args.some((arg) => arg.includes("/"))) return args.map(parsePair);
  const [list, ...names] = args;
  if (list === undefined) return [];
  const types = list.split(",").filter(Boolean);
  if (types.length === 0 || names.includes("")) throw new UsageError("a type or a name may not be empty");
  return types.flatMap((text) =>
    names.length > 0 ? names.map((name) => ({ type: text, name })) : { type: text },
  );
}

function parsePair(arg: string): Word {
  const [type, name, ...more] = arg.split("/");
  if (name === undefined)
    throw new UsageError(`"${arg}" is not TYPE/NAME: write every argument that way, or none`);
  if (!type || !name || type.includes(",") || more.length > 0) {
    throw new UsageError(`"${arg}" should be TYPE/NAME, with one type and one name`);
  }
  return { type, name, single: true };
}

async function fileTargets(session: Session, paths: string[], flags: SelectionFlags): Promise<Target[]> {
  const { readManifests } = await import("../../lib/kube/manifests.ts");
  const manifests = await readManifests(paths, flags);
  // An empty result would read as "no argument", which selects everything.
  if (manifests.length === 0) throw new Error(`no objects in ${paths.join(", ")}`);
  const discovery = await session.discovery();
  const required = flags.allNamespaces ? undefined : session.flags.namespace;
  const targets: Target[] = [];
  for (const manifest of manifests) {
    const type = await discovery.forKind(manifest.apiVersion, manifest.kind);
    const { name } = manifest.metadata;
    if (!name) throw new Error(`a ${manifest.kind} in ${paths.join(", ")} has no metadata.name`);
    const namespace = type.namespaced
      ? manifest.metadata.namespace || (await session.namespace())
      : undefined;
    if (namespace && required && namespace !== required) {
      throw new UsageError(
        `the file puts ${manifest.kind} "${name}" in the namespace "${namespace}", not "${required}": drop -n`,
      );
    }
    targets.push({ type, namespace, name, selector: flags.selector, manifest });
  }
  return targets;
}

function distinct(targets: Target[]): Target[] {
  const key = ({ type, namespace, name }: Target): string => [resourceName(type), namespace, name].join("/");
  return [...new Map(targets.map((target) => [key(target), target])).values()];
}
