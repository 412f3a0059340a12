import type * as wire from "../api/protocol.ts";
import { field, type JsonObject } from "../diff/json.ts";
import { describe, type Resource, type Scheme } from "./scheme.ts";

export type Unfinished<View = JsonObject> = Omit<wire.Unfinished, "view"> & { readonly view: View };

type Details<View> = Pick<wire.Plan, "reasons" | "changes" | "groups" | "progress" | "previousApiVersion"> & {
  hash: string;
  recheckAfterSeconds: number;
  /**
   * The applied view. For a registered kind, reading it (or an unfinished `view`) throws if it has the
   * shape of another API version or does not fit the type. `unstructured` has it in any case.
   */
  readonly previous: View | null;
  unfinished: Unfinished<View>[];
  /** The plan as the sidecar sent it. */
  unstructured: wire.Plan;
};

/** There is work, and its outcome must be reported. */
export type WorkPlan<View = JsonObject> = Details<View> & { action: wire.WorkAction; attempt: string };

export type FreshPlan<View = JsonObject> =
  | WorkPlan<View>
  /** Skip costly steps. Cheap convergence should still run. */
  | (Details<View> & { action: "none"; attempt?: undefined })
  /** Clean-up has already succeeded: remove the finalizer. */
  | (Details<View> & { action: "delete"; attempt?: undefined });

export type Plan<View = JsonObject> =
  | FreshPlan<View>
  /** The caller's copy is not the live object. Do nothing, and requeue. */
  | { action: "stale"; attempt?: undefined; recheckAfterSeconds: number };

export async function decodePlan<Types>(
  plan: wire.Plan,
  object: Resource,
  scheme: Scheme<Types>,
): Promise<Plan<unknown>> {
  const previous =
    plan.previous && (await decodeView(plan.previous, plan.previousApiVersion, object, scheme));
  const unfinished = await Promise.all(
    plan.unfinished.map(async (attempt) => {
      const view = await decodeView(attempt.view, attempt.apiVersion, object, scheme);
      return {
        ...attempt,
        get view(): unknown {
          return view();
        },
      };
    }),
  );
  return {
    ...plan,
    get previous(): unknown {
      return previous?.() ?? null;
    },
    unfinished,
    unstructured: plan,
  } as Plan<unknown>;
}

/**
 * A misfit throws on use, not here. Else an old view would block every `begin`, deletion included, and the
 * operator could neither convert it nor report the failure.
 */
async function decodeView<Types>(
  view: JsonObject,
  apiVersion: string | undefined,
  object: Resource,
  scheme: Scheme<Types>,
): Promise<() => unknown> {
  if (!scheme.has(object)) return () => view;
  try {
    if (apiVersion && apiVersion !== object.apiVersion) {
      throw new Error(`${describe(object)} had the shape of ${apiVersion}, not ${object.apiVersion}`);
    }
    const { name, namespace, uid } = object.metadata;
    const metadata = { ...(field(view, "metadata") as JsonObject), name, namespace, uid };
    const typed = await scheme.decode({
      ...view,
      apiVersion: object.apiVersion,
      kind: object.kind,
      metadata,
    });
    return () => typed;
  } catch (cause) {
    return () => {
      throw new Error(
        `cannot type an earlier view: ${(cause as Error).message}; read it from plan.unstructured`,
        {
          cause,
        },
      );
    };
  }
}
