import type * as wire from "../api/protocol.ts";
import type { JsonObject } from "../json/json.ts";
import { type ChangesOptions, followChanges } from "./changes.ts";
import { Endpoint } from "./endpoint.ts";
import { type ObjectLike, toResource } from "./objects.ts";
import { decodePlan, type Plan } from "./plan.ts";
import { type ReconcileResult, type Report, runPlan, type Work } from "./reconcile.ts";
import { type ObjectOf, type Resource, Scheme } from "./scheme.ts";

export type SidecarOptions<Types> = {
  /** `HOST:PORT` or `unix:PATH`. By default RECONCILE_SIDECAR_ADDRESS, else `127.0.0.1:9876`. */
  address?: string;
  scheme?: Scheme<Types>;
};

export type BeginOptions = {
  /** Opaque, non-secret versions of whatever else matters, such as a Secret's resourceVersion. */
  inputs?: wire.Inputs;
  signal?: AbortSignal;
};

/** What `begin` needs of an object. The sidecar reads the rest from the API server. */
export function identify({ apiVersion, kind, metadata }: Resource): wire.BeginRequest["object"] {
  return { apiVersion, kind, metadata: { ...metadata, managedFields: undefined } };
}

/** The sidecar's API. Calls retry an outage for a few seconds, then throw a `SidecarError`. */
export class Sidecar<Types = unknown> {
  readonly #endpoint: Endpoint;
  readonly #scheme: Scheme<Types>;

  constructor({ address, scheme = new Scheme<Types>() }: SidecarOptions<Types> = {}) {
    this.#endpoint = new Endpoint(address);
    this.#scheme = scheme;
  }

  /**
   * Begins, runs `work`, and finishes with its outcome. `work` gets every plan but a stale one, `none`
   * included, so that cheap convergence runs on every pass. Its error is reported, then thrown again.
   */
  async reconcile<T extends ObjectLike>(
    object: T,
    work: Work<ObjectOf<Types, T, JsonObject>>,
    options: BeginOptions = {},
  ): Promise<ReconcileResult> {
    const plan = await this.begin(object, options);
    return runPlan(plan, work, (attempt, report) => this.finish({ attempt }, report, options));
  }

  /** What to do about this copy of the object. If it throws, fail the reconcile: never work without a plan. */
  async begin<T extends ObjectLike>(
    given: T,
    { inputs, signal }: BeginOptions = {},
  ): Promise<Plan<ObjectOf<Types, T, JsonObject>>> {
    const object = toResource(given);
    const plan = await this.#endpoint.post("/v1/begin", { object: identify(object), inputs }, signal);
    return decodePlan(plan as wire.Plan, object, this.#scheme);
  }

  /** Throws with the code `superseded` when later work has replaced the attempt: requeue. */
  async finish(
    { attempt }: { attempt: string },
    report: Report,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<wire.FinishReply> {
    return (await this.#endpoint.post("/v1/finish", { ...report, attempt }, signal)) as wire.FinishReply;
  }

  /**
   * The objects that need a look, all of them first. It reconnects until the signal aborts, and throws
   * only for what no retry mends, such as an untracked `resource`.
   */
  changes(options: ChangesOptions = {}): AsyncIterable<wire.Announcement> {
    return followChanges(this.#endpoint, options);
  }
}
