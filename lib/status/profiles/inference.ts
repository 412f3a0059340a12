import type { KubeObject } from "../../diff/object.ts";
import { profileOf } from "./catalogue.ts";
import { claimedGenerations, type Judgement, unknown } from "./signals.ts";

/** What an object's own status says of its current generation. `why` may quote the operator's messages. */
export type Inference = Judgement & {
  /** `appliedWhen`, or the name of a profile. */
  rule: string;
};

export type Inferrer = (object: KubeObject) => Inference;

/** Rejects a bad expression. The CEL evaluator is loaded only when there is one. */
export async function inferrer(appliedWhen?: string): Promise<Inferrer> {
  if (appliedWhen === undefined) return infer;
  const { compileAppliedWhen } = await import("./applied-when.ts");
  const judge = compileAppliedWhen(appliedWhen);
  return (object) => ({ ...(foreignStatus(object) ?? judge(object, infer(object))), rule: "appliedWhen" });
}

/** By the object's profile, or else the default rule. */
export function infer(object: KubeObject): Inference {
  const profile = profileOf(object);
  return { ...(foreignStatus(object) ?? profile.judge(object)), rule: profile.name };
}

/** A restore keeps the status but starts counting generations again. */
export function foreignStatus(object: KubeObject): Judgement | undefined {
  const { generation } = object.metadata;
  const observed = Math.max(...claimedGenerations(object));
  if (generation === undefined || observed <= generation) return undefined;
  return {
    ...unknown(`its status is from another life: it names generation ${observed}, and this is ${generation}`),
    observed,
  };
}
