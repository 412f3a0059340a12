// Steps, as the commands name them.
import { holdWords } from "../plan/hold.ts";
import type { StepStatus } from "../plan/step-status.ts";
import { listed } from "../text/words.ts";

/** A step that is not done. Its message is left out, as the object's own `why` has that, masked. */
export type OpenStep = Omit<StepStatus, "message">;

/** `roles (failed)`, `password (input secret changed)`, or just `seed` for one that an edit made owed. */
export function stepWords({ name, state, changedInputs }: OpenStep): string {
  const details = [state === "owed" ? "" : state, inputWords(changedInputs)].filter(Boolean);
  return details.length > 0 ? `${name} (${details.join(", ")})` : name;
}

function inputWords(names: string[] = []): string {
  return names.length > 0 ? `${names.length > 1 ? "inputs" : "input"} ${listed(names)} changed` : "";
}

/** The reason for a state, with the step that it is about and those that are still to run. */
export function withSteps(why: string, steps: OpenStep[]): string {
  const active = steps.find(({ state }) => state !== "owed" && state !== "held");
  const owed = steps.filter(({ state }) => state === "owed").map(stepWords);
  const held = heldWords(steps);
  const current = active ? `step ${stepWords(active)}: ${why}` : why;
  return [current, owed.length > 0 && `to run: ${listed(owed)}`, held !== why && held]
    .filter(Boolean)
    .join("; ");
}

/** Nothing else is left to run. */
export function isOnlyHeld(steps: OpenStep[]): boolean {
  return steps.length > 0 && steps.every(({ state }) => state === "held");
}

/** A doubt, or a window that cannot be read. Any other hold is as its owner wants it. */
export function needsAnswer({ hold }: OpenStep): boolean {
  return hold?.why === "doubt" || hold?.error !== undefined;
}

/** Such as `step restart waits for its turn in the rollout`. Empty if none is held. */
export function heldWords(steps: OpenStep[]): string {
  const held = steps.filter(({ hold }) => hold);
  const first = held.find(needsAnswer) ?? held[0];
  if (!first?.hold) return "";
  const others = held.filter((step) => step !== first).map(({ name }) => name);
  return `step ${first.name} ${holdWords(first.hold)}${others.length > 0 ? `; also held: ${listed(others)}` : ""}`;
}
