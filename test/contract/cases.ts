// The contract of a pass, as data. Every steps library runs it, and so does the model's operator.
import { readFileSync } from "node:fs";
import { parse } from "yaml";

export const API_VERSION = "contract.example.com/v1";
const DEFAULT_STEPS = { a: {}, b: {}, c: {} };
const WITHOUT_WORK = ["none", "paused", "stale", "stalled"];

/** cases/README.md says what a case holds. Here each has its defaults, and its plans are as the sidecar sends them. */
export function casesIn(...files: string[]) {
  return files
    .flatMap((file) => parse(readFileSync(new URL(`cases/${file}.yaml`, import.meta.url), "utf8")))
    .map(({ steps = DEFAULT_STEPS, passes, ...rest }) => ({
      sidecar: true,
      poll: true,
      ...rest,
      passes: passes.map(({ plans = [], does = {}, running = [], release, ...pass }) => {
        steps = release ?? steps;
        const declared = Object.entries(steps).map(([name, step]) => ({ name, ...step }));
        return { ...pass, steps: declared, plans: plans.map(fullPlan), does, running };
      }),
    }));
}

function fullPlan({ action = "update", steps = [], previous, unfinished = [], ...rest }) {
  const planned = { reasons: ["edited"], changes: [], changedInputs: [] };
  return {
    action,
    ...(!WITHOUT_WORK.includes(action) && { attempt: "1" }),
    reasons: [],
    recheckAfterSeconds: 0,
    changes: [],
    groups: [],
    steps: steps.map((step) => ({ ...planned, ...(typeof step === "string" ? { name: step } : step) })),
    previous: previous ? { spec: previous } : null,
    ...(previous && { previousApiVersion: API_VERSION }),
    unfinished: unfinished.map(({ spec, ...attempt }) => ({
      view: { spec },
      apiVersion: API_VERSION,
      outcome: "failed",
      ...attempt,
    })),
    ...rest,
  };
}

/** A call as `expect` lists it, such as `run b progress=op-1`. What is absent, false or an empty list is left out. */
export function lineOf(call: string, details: Record<string, unknown>): string {
  const words = Object.entries(details)
    .filter(([, value]) => (value != null && value !== false && value.length !== 0) || value === "")
    .map(([name, value]) => (value === true ? name : `${name}=${value}`));
  return [call, ...words].join(" ");
}

export function finishLine({ outcome, step, done, redo, progress, terminal, waiting, uncleaned }): string {
  return lineOf(`finish ${outcome}`, { step, done, redo, progress, terminal, waiting, uncleaned });
}

/** A pass that is slow may say which steps are done at any time, so only the checkpoints that a case lists count. */
export function withoutSpareCheckpoints(lines: string[], expected: string[]): string[] {
  const wanted = [...expected];
  return lines.filter((line) => {
    if (!/^finish pending done=\S+$/.test(line)) return true;
    return wanted.includes(line) && wanted.splice(wanted.indexOf(line), 1);
  });
}
