import { resourceName } from "../../lib/kube/resource.ts";
import { setExitCode, UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, print, printData } from "../output/print.ts";
import { CLUSTER_CHECKS } from "./cluster-checks.ts";
import { type GitOpsTool, healthChecks } from "./health-checks.ts";
import { kindCase } from "./kind-case.ts";
import { KIND_CHECKS } from "./kind-checks.ts";
import { OPERATOR_CHECKS } from "./operator-checks.ts";
import { doctorView } from "./print.ts";
import { runChecks } from "./result.ts";
import { survey } from "./survey.ts";

type DoctorFlags = { operator?: string; output?: string; healthCheck?: GitOpsTool };

export async function runDoctor(session: Session, words: string[], flags: DoctorFlags): Promise<void> {
  const named = words.find((word) => word.includes("/"));
  if (named)
    throw new UsageError(`doctor takes types; for one object, use: kubectl reconcile explain ${named}`);
  const [client, discovery] = await Promise.all([session.client(), session.discovery()]);
  const types = await Promise.all(
    words.flatMap((word) => word.split(",")).map((word) => discovery.resolve(word)),
  );
  const wanted = new Map(types.flat().map((type) => [resourceName(type), type]));
  if (wanted.has("secrets")) throw new UsageError("Secrets are never tracked, so there is nothing to check");
  const found = await survey(client, flags.operator);
  if (flags.healthCheck) {
    const tracked = found.installed.flatMap(({ lease }) => lease?.kinds ?? []);
    const all = wanted.size > 0 ? wanted : new Map(tracked.map(({ type }) => [resourceName(type), type]));
    const placed = [...all].map(async ([name, type]) => {
      const kind = tracked.find((each) => resourceName(each.type) === name);
      return { type, place: (await kindCase(client, type, undefined, kind).placement()).place };
    });
    const checks = healthChecks(flags.healthCheck, await Promise.all(placed));
    if (flags.healthCheck === "flux") {
      note(
        "With wait: true, Flux waits for all that it applies. If you use healthChecks, list these objects there instead.",
      );
    }
    return printData(checks, flags.output === "json" ? "json" : "yaml");
  }

  const aboutTypes = wanted.size > 0;
  const results = await runChecks("cluster", CLUSTER_CHECKS, { ...found, client, aboutTypes });
  const blind = found.blind ?? found.warnings[0];
  const untracked = new Map(wanted);
  // One type at a time, so that only one sample is in memory.
  for (const installed of found.installed) {
    const { name, namespace, lease } = installed;
    const kinds = lease?.kinds.filter(({ type }) => !aboutTypes || wanted.has(resourceName(type))) ?? [];
    // If the sidecar refuses a type's rules, the Lease names that type only in a problem.
    const mentioned = lease?.problemCauses.some(({ resource = "" }) => wanted.has(resource));
    if (aboutTypes && kinds.length === 0 && !mentioned && !flags.operator) continue;
    const subject = `${namespace}/${name}`;
    results.push(...(await runChecks(subject, OPERATOR_CHECKS, { ...installed, client, blind })));
    for (const tracked of kinds) {
      const resource = resourceName(tracked.type);
      untracked.delete(resource);
      const examined = kindCase(client, tracked.type, lease, tracked);
      results.push(...(await runChecks(`${subject}: ${resource}`, KIND_CHECKS, examined)));
    }
  }
  for (const [resource, type] of untracked) {
    results.push(...(await runChecks(resource, KIND_CHECKS, { ...kindCase(client, type), blind })));
  }

  if (isData(flags.output)) await printData({ items: results }, flags.output);
  else print(doctorView(results));
  if (results.some(({ result }) => result === "failed")) setExitCode(1);
}
