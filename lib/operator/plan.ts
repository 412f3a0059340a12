import type * as wire from "../api/protocol.ts";
import { field, type JsonObject } from "../json/json.ts";
import { messageOf } from "../kube/errors.ts";
import type { Resource, Scheme } from "./scheme.ts";

export type Unfinished<View = JsonObject> = Omit<wire.Unfinished, "view"> & { readonly view: View };

type Details<View> = Pick<wire.Plan, "reasons" | "changes" | "groups" | "progress" | "previousApiVersion"> & {
  hash: string;
  recheckAfterSeconds: number;
  /**
   * The applied view. For a registered kind, reading it (or an unfinished `view`) throws if the scheme can
   * neither convert it nor fit it to the type; a `delete` leaves it out instead. `unstructured` has it in any case.
   */
  readonly previous: View | null;
  unfinished: Unfinished<View>[];
  /** Whether a group of the rules file needs work. While there is work, so does a name that the sidecar does not know. */
  needs(group: string): boolean;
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

export async function decodePlan<View, Types>(
  plan: wire.Plan,
  object: Resource,
  scheme: Scheme<Types>,
): Promise<Plan<View>> {
  // A misfit throws on use, not here, so that the operator can still convert it or report the failure.
  const decode = async (view: JsonObject, apiVersion?: string): Promise<(() => unknown) | undefined> => {
    try {
      const typed = scheme.has(object) ? await decodeView({ view, apiVersion }, object, scheme) : view;
      return () => typed;
    } catch (cause) {
      if (plan.action === "delete") return void process.emitWarning(leftOut(cause));
      return () => {
        const message = `cannot type an earlier view: ${messageOf(cause)}; read it from plan.unstructured`;
        throw new Error(message, { cause });
      };
    }
  };
  const previous = plan.previous && (await decode(plan.previous, plan.previousApiVersion));
  const unfinished: Unfinished<unknown>[] = [];
  for (const attempt of plan.unfinished) {
    const view = await decode(attempt.view, attempt.apiVersion);
    if (!view) continue;
    unfinished.push({
      ...attempt,
      get view(): unknown {
        return view();
      },
    });
  }
  return {
    ...plan,
    get previous(): unknown {
      return previous?.() ?? null;
    },
    unfinished,
    needs: (group: string) => plan.attempt !== undefined && !plan.skippedGroups?.includes(group),
    unstructured: plan,
  } as Plan<View>;
}

/** An earlier view as an object like `object`: with its identity, at its API version, and of its type. */
export async function decodeView<Types>(
  { view, apiVersion }: { view: JsonObject; apiVersion?: string },
  object: Resource,
  scheme: Scheme<Types>,
): Promise<unknown> {
  const { name, namespace, uid } = object.metadata;
  const metadata = { ...(field(view, "metadata") as JsonObject), name, namespace, uid };
  const earlier = { ...view, apiVersion: apiVersion ?? object.apiVersion, kind: object.kind, metadata };
  return scheme.decode(await scheme.convert(earlier, object.apiVersion));
}

export function leftOut(cause: unknown): string {
  return `an earlier spec is left out of the clean-up, so what it made may remain: ${messageOf(cause)}`;
}
