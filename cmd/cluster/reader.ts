import pLimit from "p-limit";
import { outOfScope, watchesNamespace } from "../../lib/api/scope.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { objectKey } from "../../lib/diff/object.ts";
import type { ProfileRules } from "../../lib/diff/profile-rules.ts";
import type { Schema } from "../../lib/diff/schema.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { Masker, MaskOptions } from "../../lib/secrets/masker.ts";
import { type Assessed, assess } from "../../lib/status/assess.ts";
import { groupKind } from "../../lib/status/causes/reader.ts";
import { type Facts, type MissingRecord, maskerFor, type Tracker } from "../../lib/status/facts.ts";
import { type Inferrer, infer, inferrer } from "../../lib/status/profiles/inference.ts";
import { unknown } from "../../lib/status/profiles/signals.ts";
import type { Source } from "../../lib/status/sources/judge.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { serverNow } from "../kubectl/clock.ts";
import {
  fetchTargets,
  resolveTargets,
  type Target,
  type TargetError,
  typeTarget,
} from "../kubectl/selection.ts";
import type { SelectionFlags } from "../kubectl/selection-flags.ts";
import type { Session } from "../kubectl/session.ts";
import { isOutrun, Join } from "./join.ts";
import { findOperators, type Operators } from "./operators.ts";
import { fetchRecords } from "./records.ts";
import { RelatedObjects } from "./related.ts";

/** One object as one operator sees it. An object that two operators track makes two. */
export type Inspected = Assessed & {
  /** Absent for a saved object. */
  type?: ResourceType;
};

export type Inspection = { found: Inspected[]; errors: TargetError[] };

export type InspectOptions = MaskOptions & {
  /** NAME or NAMESPACE/NAME. */
  operator?: string;
  /** Decode the history too, which is most of a record. */
  history?: boolean;
};

// A cluster may have hundreds of types to list. The server's fairness queues take this many from one user.
const CONCURRENT_TARGETS = 24;

/** Loads objects with what the sidecars know of them. Leases are read once, alongside the first other request. */
export class ClusterReader {
  operators: Promise<Operators>;
  readonly session: Session;
  /** The sources of Flux objects, and the issuers of Certificates. */
  readonly #related: RelatedObjects;
  readonly #options: InspectOptions;
  readonly #trackers = new Map<string, Promise<Tracker[]>>();
  readonly #schemas = new Map<string, Promise<Schema | undefined>>();

  constructor(session: Session, options: InspectOptions = {}) {
    this.session = session;
    this.#options = options;
    this.#related = new RelatedObjects(session);
    this.operators = early(session.client().then((client) => findOperators(client, options.operator)));
  }

  /** Reads the Leases again. Unless `thorough`, a user who may not list them everywhere looks only where some were. */
  async refreshOperators({ thorough }: { thorough: boolean }): Promise<void> {
    const client = await this.session.client();
    const known = [client.namespace, ...(await this.operators).found.map(({ namespace }) => namespace)];
    const operators = await findOperators(
      client,
      this.#options.operator,
      thorough ? undefined : [...new Set(known)],
    );
    if (operators.failed) return;
    this.operators = Promise.resolve(operators);
    this.#trackers.clear();
  }

  /** What the command line names; with no argument, every tracked kind. */
  async targets(args: string[], flags: SelectionFlags): Promise<Target[]> {
    const named = await resolveTargets(this.session, args, flags);
    if (named.length > 0) return named;
    const { found, blind = "no sidecar runs in this cluster" } = await this.operators;
    if (found.length === 0) throw new Error(`name a type, such as deployments: ${blind}`);
    return this.trackedTargets(flags);
  }

  async trackedTargets(flags: SelectionFlags): Promise<Target[]> {
    const targets = new Map<string, Target>();
    for (const operator of (await this.operators).found) {
      for (const { type } of operator.kinds) {
        const target = await typeTarget(this.session, type, flags);
        const elsewhere = !type.namespaced && this.session.flags.namespace && !flags.allNamespaces;
        if (!elsewhere && watchesNamespace(operator, target.namespace))
          targets.set(resourceName(type), target);
      }
    }
    return [...targets.values()];
  }

  /** The sidecars that track a type, at whatever version. `outOfScope` says which objects each leaves out. */
  trackers(type: ResourceType): Promise<Tracker[]> {
    return remember(this.#trackers, resourceName(type), async () => {
      const pairs = (await this.operators).found.flatMap((operator) =>
        operator.kinds
          .filter((kind) => resourceName(kind.type) === resourceName(type))
          .map((kind) => ({ operator, kind })),
      );
      return Promise.all(pairs.map(async (pair) => ({ ...pair, infer: await inferrerOf(pair.kind.rules) })));
    });
  }

  /** Why no sidecar is known to track this object. */
  async #whyUntracked(type: ResourceType, object: KubeObject): Promise<MissingRecord> {
    const { blind, warnings } = await this.operators;
    const trackers = await this.trackers(type);
    const tracker =
      trackers.find(({ operator }) => watchesNamespace(operator, object.metadata.namespace)) ?? trackers[0];
    if (tracker) return { cause: "untracked", why: outOfScope(tracker.operator, object) ?? "" };
    const doubt = blind ?? warnings[0];
    if (doubt) return { cause: "hidden", why: doubt };
    const { operator } = this.#options;
    const nobody = operator ? `the sidecar of ${operator} does not track` : "no sidecar tracks";
    return { cause: "untracked", why: `${nobody} ${resourceName(type)}` };
  }

  /** Like `fetchTargets`, it goes on past a missing or forbidden object: report each of `errors`. */
  async inspect(targets: Target[]): Promise<Inspection> {
    const parts = await pLimit(CONCURRENT_TARGETS).map(targets, (target) => this.#inspectTarget(target));
    await this.operators;
    return { found: parts.flatMap(({ found }) => found), errors: parts.flatMap(({ errors }) => errors) };
  }

  /** The sidecars that track the target's type in its namespace. */
  async trackersOf({ type, namespace }: Target): Promise<Tracker[]> {
    return (await this.trackers(type)).filter(({ operator }) => watchesNamespace(operator, namespace));
  }

  /** Assesses facts. For an added field it first finds out whether that is only a new default. */
  async assess(asked: ResourceType, facts: Facts): Promise<Inspected & { type: ResourceType }> {
    const type = facts.tracker?.kind.type ?? asked;
    const missingRecord =
      facts.missingRecord ?? (facts.tracker ? undefined : await this.#whyUntracked(type, facts.object));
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
    const { found } = await this.operators;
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

  async #inspectTarget(target: Target): Promise<Inspection> {
    // The version that was asked for is nearly always the tracked one, so the read does not wait for the Leases.
    const asked = early(fetchTargets(this.session, [target]));
    const sources = early(
      asked.then(({ found }) =>
        readSources(
          found.map(({ object }) => object),
          (references) => this.#related.get(references),
        ),
      ),
    );
    const joins = Join.forEach(await this.trackersOf(target));
    const failures = await Promise.all(joins.map((join) => this.#fill(join, target, asked)));
    const { found: selected, errors } = await asked;

    const found: Inspected[] = [];
    for (const [position, { type, object }] of selected.entries()) {
      const source = (await sources)[position];
      for (const [index, join] of joins.entries()) {
        const missingRecord = failures[index];
        const facts = missingRecord ? { object, missingRecord } : await this.#currentFacts(join, object);
        if (facts) found.push(await this.assess(type, { ...facts, source }));
      }
    }
    return { found, errors };
  }

  /** Returns why not, if the objects cannot be read at the version that the operator tracks. */
  async #fill(
    join: Join,
    target: Target,
    asked: ReturnType<typeof fetchTargets>,
  ): Promise<MissingRecord | undefined> {
    const type = join.tracker?.kind.type ?? target.type;
    const [{ found, errors }] = await Promise.all([
      type.version === target.type.version ? asked : fetchTargets(this.session, [{ ...target, type }]),
      fetchRecords(await this.session.client(), join, target),
    ]);
    for (const { object } of found) join.setObject(object);
    const why = `it cannot be read at the tracked version ${type.version} (${errors[0]?.message})`;
    return errors[0] && { cause: "unreadable", why };
  }

  async #currentFacts(join: Join, { metadata }: KubeObject): Promise<Facts | undefined> {
    const facts = join.facts(objectKey(metadata), this.#options);
    if (!facts?.tracker || !isOutrun(facts)) return facts;
    const ref = { namespace: metadata.namespace, name: metadata.name ?? "" };
    const newer = await (await this.session.client())
      .get(facts.tracker.kind.type, ref)
      .catch(() => undefined);
    return { ...facts, object: newer ?? facts.object };
  }

  schema(type: ResourceType): Promise<Schema | undefined> {
    return remember(this.#schemas, `${resourceName(type)}/${type.version}`, async () => {
      const { loadSchema } = await import("./schema.ts");
      return loadSchema(await this.session.client(), type);
    });
  }
}

/** A newer sidecar may accept an expression that this release does not. */
function inferrerOf(rules: ProfileRules): Promise<Inferrer> {
  return inferrer(rules).catch((error) => () => ({
    ...unknown(messageOf(error)),
    rule: "appliedWhen",
  }));
}

/** For work that starts before anyone awaits it, so that its failure is not an unhandled one. */
function early<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

function remember<T>(cache: Map<string, T>, key: string, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as T;
}
