import { outOfScope, watchesNamespace } from "../../lib/api/scope.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { ProfileRules } from "../../lib/rules/profile-rules.ts";
import type { MissingRecord, Tracker } from "../../lib/status/facts.ts";
import { type Inferrer, inferrer } from "../../lib/status/profiles/inference.ts";
import { withoutRetired } from "../../lib/status/stopped-sidecars.ts";
import { unknown } from "../../lib/status/verdict.ts";
import { serverNow } from "../kubectl/clock.ts";
import { type Target, typeTarget } from "../kubectl/selection.ts";
import type { SelectionFlags } from "../kubectl/selection-flags.ts";
import type { Session } from "../kubectl/session.ts";
import { note } from "../output/print.ts";
import { findOperators, type Operators } from "./operators.ts";
import { early } from "./promises.ts";

/** The sidecars in the cluster and what each tracks. Their Leases are read at once, alongside the first other request. */
export class Sidecars {
  operators: Promise<Operators>;
  readonly #session: Session;
  readonly #wanted?: string;
  readonly #trackers = new Map<string, Promise<Tracker[]>>();

  /** `wanted` is --operator: NAME or NAMESPACE/NAME. */
  constructor(session: Session, wanted?: string) {
    this.#session = session;
    this.#wanted = wanted;
    this.operators = early(session.client().then((client) => findOperators(client, wanted)));
  }

  async warnOfUnreadableLeases(): Promise<void> {
    for (const warning of (await this.operators).warnings) note(`warning: ${warning}`);
  }

  /** Reads the Leases again. Unless `thorough`, a user who may not list them everywhere looks only where some were. */
  async refresh({ thorough }: { thorough: boolean }): Promise<void> {
    const client = await this.#session.client();
    const known = [client.namespace, ...(await this.operators).found.map(({ namespace }) => namespace)];
    const operators = await findOperators(client, this.#wanted, thorough ? undefined : [...new Set(known)]);
    if (operators.failed) return;
    this.operators = Promise.resolve(operators);
    this.#trackers.clear();
  }

  async trackedTargets(flags: SelectionFlags): Promise<Target[]> {
    const targets = new Map<string, Target>();
    for (const operator of (await this.operators).found) {
      for (const { type } of operator.kinds) {
        const target = await typeTarget(this.#session, type, flags);
        const elsewhere = !type.namespaced && this.#session.flags.namespace && !flags.allNamespaces;
        if (!elsewhere && watchesNamespace(operator, target.namespace))
          targets.set(resourceName(type), target);
      }
    }
    return [...targets.values()];
  }

  /** The sidecars that track a type, at whatever version. `outOfScope` says which objects each leaves out. */
  trackers(type: ResourceType): Promise<Tracker[]> {
    return getOrCreate(this.#trackers, resourceName(type), async () => {
      const pairs = (await this.operators).found.flatMap((operator) =>
        operator.kinds
          .filter((kind) => resourceName(kind.type) === resourceName(type))
          .map((kind) => ({ operator, kind })),
      );
      return Promise.all(pairs.map(async (pair) => ({ ...pair, infer: await inferrerOf(pair.kind.rules) })));
    });
  }

  /** The sidecars that track the target's type in its namespace. */
  async trackersOf({ type, namespace }: Target): Promise<Tracker[]> {
    return (await this.trackers(type)).filter(({ operator }) => watchesNamespace(operator, namespace));
  }

  /** Why no sidecar is known to track this object. */
  async whyUntracked(type: ResourceType, object: KubeObject): Promise<MissingRecord> {
    const { blind, warnings } = await this.operators;
    const trackers = withoutRetired(await this.trackers(type), serverNow());
    const tracker =
      trackers.find(({ operator }) => watchesNamespace(operator, object.metadata.namespace)) ?? trackers[0];
    if (tracker) return { cause: "untracked", why: outOfScope(tracker.operator, object) ?? "" };
    const doubt = blind ?? warnings[0];
    if (doubt) return { cause: "hidden", why: doubt };
    const operator = this.#wanted;
    const nobody = operator ? `the sidecar of ${operator} does not track` : "no sidecar tracks";
    return { cause: "untracked", why: `${nobody} ${resourceName(type)}` };
  }
}

/** A newer sidecar may accept an expression that this release does not. */
function inferrerOf(rules: ProfileRules): Promise<Inferrer> {
  return inferrer(rules).catch((error) => () => ({
    ...unknown(messageOf(error)),
    rule: "appliedWhen",
  }));
}
