import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { outOfScope } from "../../lib/api/scope.ts";
import type { Schema } from "../../lib/diff/schema.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { type KubeObject, objectKey } from "../../lib/json/object.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { Masker, MaskOptions } from "../../lib/masker/masker.ts";
import { type Assessed, assess } from "../../lib/status/assess.ts";
import { type Facts, type MissingRecord, maskerFor } from "../../lib/status/facts.ts";
import { infer } from "../../lib/status/profiles/inference.ts";
import { groupKind } from "../../lib/status/related.ts";
import type { Source } from "../../lib/status/sources/judge.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { serverNow } from "../kubectl/clock.ts";
import {
  concernsOneTarget,
  errorOf,
  pagesOf,
  resolveTargets,
  type Target,
  type TargetError,
  tryFetchTarget,
} from "../kubectl/selection.ts";
import type { SelectionFlags } from "../kubectl/selection-flags.ts";
import type { Session } from "../kubectl/session.ts";
import { isOutrun, Join, type RecordOptions } from "./join.ts";
import { ignoreOneRead } from "./operators.ts";
import { early } from "./promises.ts";
import { fetchRecords } from "./records.ts";
import { RelatedObjects } from "./related.ts";
import { Sidecars } from "./sidecars.ts";

/** One that was read from a cluster, and so can be written to. */
export type InCluster = Assessed & { type: ResourceType };

export type Inspection = { found: InCluster[]; errors: TargetError[] };

type Filled = { join: Join; isAsAsked: boolean; missingRecord?: MissingRecord };

type InspectOptions = MaskOptions &
  RecordOptions & {
    /** NAME or NAMESPACE/NAME. */
    operator?: string;
    /** Gives what is kept of each object, such as its outline, as soon as it is assessed. By default all is kept. */
    keep?: <Item extends Assessed>(item: Item) => Item;
  };

/** Gives what is kept of an object, if anything is. */
type Keep = (item: InCluster) => InCluster | undefined;

/** Gives those of a page's objects that are worth assessing. */
type Only = (objects: KubeObject[]) => Promise<KubeObject[]>;

// A cluster may have hundreds of types to list. The server's fairness queues take this many from one user.
export const CONCURRENT_TARGETS = 24;

/** Loads objects with what the sidecars know of them. */
export class ClusterReader {
  readonly sidecars: Sidecars;
  readonly session: Session;
  /** The sources of Flux objects, and the issuers of Certificates. */
  readonly related: RelatedObjects;
  readonly keep: NonNullable<InspectOptions["keep"]>;
  /** Of every `inspect` so far. */
  readonly errors: TargetError[] = [];
  readonly #options: InspectOptions;
  readonly #schemas = new Map<string, Promise<Schema | undefined>>();

  constructor(session: Session, options: InspectOptions = {}) {
    this.session = session;
    this.#options = options;
    this.related = new RelatedObjects(session);
    this.keep = options.keep ?? ((item) => item);
    this.sidecars = new Sidecars(session, options.operator);
  }

  /** What the command line names; with no argument, every tracked kind. */
  async targets(args: string[], flags: SelectionFlags): Promise<Target[]> {
    const named = await resolveTargets(this.session, args, flags);
    if (named.length > 0) return named;
    const { found, blind = "no sidecar runs in this cluster" } = await this.sidecars.operators;
    if (found.length === 0) throw new Error(`name a type, such as deployments: ${blind}`);
    return this.sidecars.trackedTargets(flags);
  }

  /** It goes on past a missing or forbidden object: report each of `errors`. */
  async inspect(
    targets: Target[],
    keep: Keep | undefined = this.#options.keep,
    only?: Only,
  ): Promise<Inspection> {
    const parts = await pLimit(CONCURRENT_TARGETS).map(targets, (target) =>
      this.#inspectTarget(target, keep, only),
    );
    await this.sidecars.operators;
    const errors = parts.flatMap((part) => part.errors);
    this.errors.push(...errors);
    return { found: parts.flatMap(({ found }) => found), errors };
  }

  /** Assesses facts. For an added field it first finds out whether that is only a new default. */
  async assess(asked: ResourceType, facts: Facts): Promise<InCluster> {
    const type = facts.tracker?.kind.type ?? asked;
    const missingRecord =
      facts.missingRecord ??
      (facts.tracker ? undefined : await this.sidecars.whyUntracked(type, facts.object));
    const source = facts.source && (await this.#withMasker(facts.source));
    const item = assess({ ...facts, missingRecord, source }, serverNow(), this.#options);
    const added = item.assessment.changes.some(({ op, path }) => op === "add" && !path.endsWith("]"));
    // The Lease of an older sidecar does not say which fields are passwords.
    const unmarked = facts.record && facts.tracker && !facts.tracker.kind.secretPaths;
    const schema = (added || unmarked) && !facts.schema ? await this.schema(type) : undefined;
    return schema ? this.assess(type, { ...facts, schema }) : { ...item, type };
  }

  /** Masks what any object says, with the `redact` rules of a sidecar that tracks its kind. */
  async maskers(): Promise<(object: KubeObject) => Masker> {
    const { found } = await this.sidecars.operators;
    const trackers = found.flatMap((operator) => operator.kinds.map((kind) => ({ operator, kind, infer })));
    return (object) => {
      const tracker = trackers.find(
        ({ operator, kind: { type } }) =>
          `${type.group}/${type.kind}` === groupKind(object) && !outOfScope(operator, object),
      );
      return maskerFor({ object, tracker }, this.#options);
    };
  }

  async #withMasker(source: Source): Promise<Source> {
    const mask = source.result === "found" ? (await this.maskers())(source.object) : undefined;
    return { ...source, mask, source: source.source && (await this.#withMasker(source.source)) };
  }

  /** Each page is assessed while the server makes the next. */
  async #inspectTarget(target: Target, keep?: Keep, only?: Only): Promise<Inspection> {
    const joins = early(this.#joinsOf(target));
    const pages: Promise<InCluster[]>[] = [];
    // A tracked object is kept whole, so its list need not wait for the list of the records.
    const inParts = keep !== undefined && (await this.sidecars.trackersOf(target)).length === 0;
    try {
      // The version that was asked for is nearly always the tracked one, so the read does not wait for the Leases.
      for await (const page of pagesOf(this.session, target, { inParts })) {
        const objects = only ? await only(page) : page;
        if (inParts) await pages.at(-1);
        pages.push(early(this.#inspectPage(target, objects, joins, keep ?? this.keep)));
      }
    } catch (error) {
      if (!concernsOneTarget(error)) throw error;
      return { found: [], errors: [errorOf(target, error)] };
    }
    return { found: (await Promise.all(pages)).flat(), errors: [] };
  }

  async #inspectPage(
    target: Target,
    objects: KubeObject[],
    filling: Promise<Filled[]>,
    keep: Keep,
  ): Promise<InCluster[]> {
    // The request for the next page goes out first.
    await setImmediate();
    const [joins, sources] = await Promise.all([
      filling,
      readSources(objects, (wanted) => this.related.get(wanted)),
    ]);
    const found: InCluster[] = [];
    for (const [position, object] of objects.entries()) {
      for (const { join, isAsAsked, missingRecord } of joins) {
        const joined = isAsAsked
          ? join.factsOf(object, this.#options)
          : join.facts(objectKey(object.metadata), this.#options);
        const facts = missingRecord
          ? { object, missingRecord }
          : joined && isOutrun(joined)
            ? await this.#readAgain(joined)
            : joined;
        const kept = facts && keep(await this.assess(target.type, { ...facts, source: sources[position] }));
        if (kept) found.push(kept);
      }
    }
    return found;
  }

  async #joinsOf(target: Target): Promise<Filled[]> {
    const joins = Join.perOperator(await this.sidecars.trackersOf(target));
    return Promise.all(joins.map((join) => this.#fill(join, target)));
  }

  /** Reads the records, and the objects too where the operator tracks another version than was asked for. */
  async #fill(join: Join, target: Target): Promise<Filled> {
    const type = join.tracker?.kind.type ?? target.type;
    const isAsAsked = type.version === target.type.version;
    const [converted] = await Promise.all([
      isAsAsked ? undefined : tryFetchTarget(this.session, { ...target, type }),
      fetchRecords(await this.session.client(), join, target),
    ]);
    for (const object of converted?.objects ?? []) join.setObject(object);
    const error = converted?.errors[0];
    const why = `it cannot be read at the tracked version ${type.version} (${error?.message})`;
    return { join, isAsAsked, missingRecord: error && { cause: "unreadable", why } };
  }

  async #readAgain(facts: Facts): Promise<Facts> {
    const { namespace, name = "" } = facts.object.metadata;
    const client = await this.session.client();
    const newer =
      facts.tracker &&
      (await client.get(facts.tracker.kind.type, { namespace, name }).catch(() => undefined));
    return { ...facts, object: newer ?? facts.object };
  }

  /** Where the server publishes none, a new default that came together with an edit shows as part of that edit. */
  schema(type: ResourceType): Promise<Schema | undefined> {
    return getOrCreate(this.#schemas, `${resourceName(type)}/${type.version}`, async () => {
      const { fetchResolvedSchema } = await import("../../lib/kube/discovery/openapi.ts");
      return fetchResolvedSchema(await this.session.client(), type).catch(ignoreOneRead);
    });
  }
}
