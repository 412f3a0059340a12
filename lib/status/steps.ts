// Steps, as the commands name them.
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
  const active = steps.find(({ state }) => state !== "owed");
  const owed = steps.filter((step) => step !== active).map(stepWords);
  const current = active ? `step ${stepWords(active)}: ${why}` : why;
  return [current, owed.length > 0 && `to run: ${listed(owed)}`].filter(Boolean).join("; ");
}
