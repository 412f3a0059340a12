import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { KubeObject, ObjectMeta } from "../json/object.ts";

export type Kind = { apiVersion: string; kind: string };
/** What every object has, typed or not. */
export type Resource = Kind & { metadata: ObjectMeta };
export type Unstructured = KubeObject & Record<string, unknown>;

type Key<K extends Kind> = `${K["apiVersion"]}/${K["kind"]}`;

/** The type that is registered for the kind, else `Fallback`. */
export type ObjectOf<Types, K, Fallback = Unstructured> = K extends Kind
  ? Key<K> extends keyof Types
    ? Types[Key<K>] & { apiVersion: K["apiVersion"]; kind: K["kind"]; metadata: ObjectMeta }
    : Fallback
  : Fallback;

/** Gives an earlier view, which has no `status`, the shape of another API version. */
export type Conversion = (view: Unstructured) => object | Promise<object>;

/** The user's own types, by kind. It starts empty: every other kind is unstructured. */
export class Scheme<Types = unknown> {
  readonly #validators = new Map<string, StandardSchemaV1>();
  readonly #conversions = new Map<string, Conversion>();

  /**
   * The validator gets whole objects, and also views, which lack `status` and whatever the rules leave
   * out. It need not describe `apiVersion`, `kind` or `metadata`: those always pass through.
   */
  register<const K extends Kind, Output extends object>(
    kind: K,
    validator: StandardSchemaV1<unknown, Output>,
  ): Scheme<Types & Record<Key<K>, Output>> {
    if ((this.#validators.get(keyOf(kind)) ?? validator) !== validator) {
      throw new Error(
        `${kind.kind} (${kind.apiVersion}) already has a type in this scheme: register only one`,
      );
    }
    this.#validators.set(keyOf(kind), validator);
    return this as unknown as Scheme<Types & Record<Key<K>, Output>>;
  }

  /** Needed only where the versions differ in shape. The sidecar relabels a view that fits both. */
  registerConversion(from: Kind, to: Kind, conversion: Conversion): this {
    this.#conversions.set(`${keyOf(from)} ${to.apiVersion}`, conversion);
    return this;
  }

  /** The object at that API version. It throws if that takes a conversion which is not registered. */
  async convert(object: Resource, apiVersion: string): Promise<Resource> {
    if (object.apiVersion === apiVersion) return object;
    const conversion = this.#conversions.get(`${keyOf(object)} ${apiVersion}`);
    if (!conversion) {
      throw new Error(
        `${describe(object)} had the shape of ${object.apiVersion}, and the scheme has no conversion to ${apiVersion}`,
      );
    }
    return { ...object, ...(await conversion(object)), apiVersion };
  }

  has(kind: Kind): boolean {
    return this.#validators.has(keyOf(kind));
  }

  /** An object of an unregistered kind comes back as it is. One that does not fit its type throws. */
  async decode<const K extends Kind>(object: K & Resource): Promise<ObjectOf<Types, K>> {
    const result = await this.#validators.get(keyOf(object))?.["~standard"].validate(object);
    if (!result) return object as ObjectOf<Types, K>;
    if (result.issues) {
      // Paths only: a validator's messages quote values, and this one may end up in the history.
      const paths = [...new Set(result.issues.map(pathOf))].join(", ");
      throw new Error(`${describe(object)} does not fit its registered type at ${paths}`, {
        cause: result.issues,
      });
    }
    const { apiVersion, kind, metadata } = object;
    return Object.assign(result.value as object, { apiVersion, kind, metadata }) as ObjectOf<Types, K>;
  }
}

export function describe({ kind, metadata: { namespace, name } }: Resource): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

function keyOf({ apiVersion, kind }: Kind): string {
  return `${apiVersion}/${kind}`;
}

function pathOf({ path = [] }: StandardSchemaV1.Issue): string {
  return path.map((step) => String(typeof step === "object" ? step.key : step)).join(".") || "its root";
}
