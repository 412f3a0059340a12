// Reads the steps' inputs for one object.
import { createHmac } from "node:crypto";
import { type Inputs, type StepDeclaration, UNREADABLE_INPUT } from "../../api/protocol.ts";
import { canonicalJson, sha256 } from "../../diff/hash.ts";
import { parseJson, stringifyJson } from "../../json/json.ts";
import type { ObjectLike } from "../objects.ts";

/** `former` is what an operator that followed the resourceVersion would send, so that moving from that runs nothing. */
export type InputValue = { value: string; former?: string };
export type InputReader<T> = (object: T) => Promise<InputValue>;
export type UnreadInput = { input: string; error: unknown };

/**
 * A digest of the object without its metadata. It is stored where more people can read it than can read a Secret.
 * The key is the object's random uid, which is stored nowhere, so they cannot test a guess against it.
 * The value also identifies the key, so that the sidecar can tell an object that was made again from one that was edited.
 */
export function contentOf(other: ObjectLike | undefined): InputValue {
  if (!other) return { value: "" };
  const { apiVersion, kind, metadata, immutable, ...content } = other as ObjectLike & { immutable?: boolean };
  const { name, uid, resourceVersion = "" } = metadata ?? {};
  // A digest with no key could be guessed, and a watch of metadata alone has no content.
  if (!uid || Object.keys(content).length === 0) return { value: resourceVersion };
  const digest = createHmac("sha256", uid).update(canonicalJson(parseJson(stringifyJson(content))));
  const value = `keyed:${name}:${sha256(uid).slice(0, 8)}:${digest.digest("hex").slice(0, 32)}`;
  return { value, former: resourceVersion };
}

export async function readInputs<T>(
  readers: Map<string, InputReader<T>>,
  object: T,
): Promise<Pick<StepDeclaration, "inputs" | "formerInputs"> & { unread?: UnreadInput }> {
  const values = new Map<string, string>();
  const formers = new Map<string, string>();
  let unread: UnreadInput | undefined;
  for (const [input, read] of readers) {
    try {
      const { value, former } = await read(object);
      values.set(input, value);
      if (former !== undefined) formers.set(input, former);
    } catch (error) {
      values.set(input, UNREADABLE_INPUT);
      unread ??= { input, error };
    }
  }
  const inputs: Inputs = Object.fromEntries(values);
  return { inputs, formerInputs: formers.size > 0 ? Object.fromEntries(formers) : undefined, unread };
}
