import { KubeError } from "../../lib/kube/errors.ts";
import { readManifests } from "../../lib/kube/manifests.ts";
import { printYaml } from "../../lib/kube/yaml.ts";
import type { KindRules } from "../../lib/rules/rules.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { writeOut } from "../output/streams.ts";
import { companions } from "./companions.ts";
import { printNotes, scopeNotes, standaloneRemovalNote } from "./notes.ts";
import {
  checkedOperator,
  checkOptions,
  type InjectFlags,
  type Injection,
  readRules,
  watchNamespacesOf,
} from "./options.ts";
import { standaloneDeployment } from "./standalone.ts";
import { type Tracked, trackLive, trackOffline } from "./tracked.ts";

export async function runStandalone(session: Session, words: string[], given: InjectFlags): Promise<void> {
  if (words.length > 0)
    throw new UsageError(`--standalone changes no workload: leave out ${words.join(" ")}`);
  if (!given.operator)
    throw new UsageError("--standalone needs --operator NAME, under which records are kept");
  const operator = checkedOperator(given.operator);
  const namespace = await session.namespace();
  if (given.remove) return printNotes([standaloneRemovalNote(operator, namespace)]);

  checkOptions(given);
  // The objects belong to an operator that knows nothing of us, so their status is written only on request.
  const flags: InjectFlags = { ...given, status: given.status ?? "off" };
  const tracked = await track(session, await readRules(flags), flags);
  const injection: Injection = {
    flags,
    operator,
    namespace,
    watchNamespaces: watchNamespacesOf(flags),
    tracked,
  };
  const deployment = standaloneDeployment(injection);
  // The Deployment comes last, so that its first pod finds its account and rights.
  writeOut([...companions(deployment, injection), deployment].map(printYaml).join("---\n"));
  printNotes([
    ...(session.flags.namespace
      ? []
      : [`the sidecar and its records go in "${namespace}"; -n chooses another`]),
    ...scopeNotes(injection, "the sidecar's"),
  ]);
}

/** The types come from the CRDs in `-f`, else from the cluster if one is configured. */
async function track(session: Session, rules: KindRules[], flags: InjectFlags): Promise<Tracked[]> {
  if (flags.filename) return trackOffline(rules, await readManifests(flags.filename, flags));
  try {
    return await trackLive(session, rules);
  } catch (error) {
    if (error instanceof KubeError && error.reason === "NoCluster") return trackOffline(rules, []);
    throw error;
  }
}
