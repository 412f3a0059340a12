import type { Plan } from "../../lib/api/protocol.ts";

export type Spec = { bucket: string; tier: number };

const nameOf = ({ bucket, tier }: Spec): string => `${bucket}@${tier}`;

/** Every spec that the plan tells its operator to clean up after. */
export const toldBy = ({ previous, unfinished }: Plan): Spec[] =>
  [previous, ...unfinished.map(({ view }) => view)].flatMap((view) => (view ? [view.spec] : []));

/** What one uid has outside the cluster, and what the sidecar therefore owes its operator. */
export class Outside {
  /** Each bucket's tier. The operator never lists these, so one that no plan names is never removed. */
  readonly buckets = new Map<string, number>();
  /** The newest trigger token that was set before some work began which then succeeded. */
  honoured = 0;
  #effects = new Set<string>();

  create(spec: Spec): void {
    this.buckets.set(spec.bucket, spec.tier);
    this.#effects.add(nameOf(spec));
  }

  /** Called before the success is reported, as the report may count even if its reply is lost. */
  succeed(spec: Spec | undefined, token: number): void {
    this.#effects = new Set(spec ? [nameOf(spec)] : []);
    this.honoured = Math.max(this.honoured, token);
  }

  /** The specs with side effects that the plan hides. A resumed attempt is not listed, as it is the current spec. */
  hiddenBy(plan: Plan, current: Spec): string[] {
    const told = plan.attempt ? toldBy(plan) : [];
    const known = (plan.action === "delete" ? told : [...told, current]).map(nameOf);
    return [...this.#effects].filter((name) => !known.includes(name));
  }
}
