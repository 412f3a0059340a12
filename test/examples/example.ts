import type { Json } from "../../lib/json/json.ts";
import type { Deployment, Rig } from "./rig.ts";

/** An operator that is written with steps. A resource is what it makes outside the cluster. */
export type Example = Deployment & {
  /** The arguments that let it run with no sidecar. */
  withoutSidecar: string[];
  /**
   * In the order in which they run. `seed` is never resynced and has a check, `roles` has a version, and `password` has the
   * Secret as an input. `child` is disruptive, and keeps a Deployment of the object's name if the spec has an `image`.
   */
  steps: { seed: string; roles: string; password: string; child: string };
  /** Only `roles` names the grant. `failing` gives an error that is retried, and `terminal` one that is not. */
  spec(resource: string, secret: string, grant: "good" | "other" | "failing" | "terminal"): object;
  /** An optional field of the spec, with no default, which `spec` leaves out and only `seed` names. */
  newField: { name: string; default: Json };
  resources(rig: Rig): string[] | Promise<string[]>;
  /** How many runs have started, over all restarts. */
  runs(rig: Rig, step: string, resource: string): number | Promise<number>;
  /** Makes `roles` fail for the resource, or work again. */
  setBroken(rig: Rig, resource: string, isBroken: boolean): unknown;
  /** Removes the resource behind the operator's back. */
  destroy(rig: Rig, resource: string): unknown;
};
