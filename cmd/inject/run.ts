import type { KubeObject } from "../../lib/json/object.ts";
import { readManifestFiles } from "../../lib/kube/manifests.ts";
import { objectName } from "../../lib/text/words.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { writeOut } from "../output/streams.ts";
import { companions, isCompanion } from "./companions.ts";
import { documentsOf, printDocuments, splitDocuments } from "./documents.ts";
import { notesOn, printNotes, removalNote, standaloneRemovalNote } from "./notes.ts";
import {
  checkedOperator,
  checkOptions,
  type InjectFlags,
  type Injection,
  readRules,
  watchNamespacesOf,
} from "./options.ts";
import { addSidecar, injectedOperator, removeSidecar } from "./pod.ts";
import { runStandalone } from "./run-standalone.ts";
import { isStandalone } from "./standalone.ts";
import { trackLive, trackOffline } from "./tracked.ts";
import { fetchWorkload, isWorkload, pickWorkload, type Workload } from "./workload.ts";

/** What takes the place of some objects of the input. */
type Outcome = { replacements: Map<KubeObject, KubeObject[]>; notes: string[] };

export async function runInject(session: Session, words: string[], flags: InjectFlags): Promise<void> {
  if (flags.standalone) return runStandalone(session, words, flags);
  if (!flags.filename && words.length === 0) {
    throw new UsageError(
      "name the operator's workload: -f FILE, -f - or deployment/NAME; or use --standalone",
    );
  }
  if (!flags.remove) checkOptions(flags);
  const documents = flags.filename
    ? (await readManifestFiles(flags.filename, flags)).flatMap(splitDocuments)
    : documentsOf([await fetchWorkload(session, words)]);
  const objects = documents.flatMap((document) => document.objects);
  const picked = flags.filename ? words : [];
  const { replacements, notes } = flags.remove
    ? remove(objects, picked)
    : await inject(session, objects, pickWorkload(objects, picked), flags);
  writeOut(printDocuments(documents, replacements));
  printNotes(notes);
}

async function inject(
  session: Session,
  objects: KubeObject[],
  found: Workload,
  flags: InjectFlags,
): Promise<Outcome> {
  if (isStandalone(found)) {
    throw new UsageError(
      `${objectName(found)} is a standalone sidecar: to change it, run inject --standalone --operator ${injectedOperator(found)} again`,
    );
  }
  // Starting from the bare workload is what makes a second run give the same result as the first.
  const bare = removeSidecar(found);
  const rules = await readRules(flags);
  const injection: Injection = {
    flags,
    // A new name would leave the records behind, so an earlier injection's name stays.
    operator: checkedOperator(flags.operator ?? injectedOperator(found) ?? found.metadata.name ?? ""),
    namespace: await namespaceOf(session, found),
    watchNamespaces: watchNamespacesOf(flags),
    tracked: flags.filename ? trackOffline(rules, objects) : await trackLive(session, rules),
  };
  const injected = addSidecar(bare, injection);
  const replacements: Outcome["replacements"] = new Map(
    companionsAmong(objects, found).map((old) => [old, []]),
  );
  const added = companions(injected, injection);
  const kept = objects.filter((object) => !replacements.has(object));
  refuseClashes(added, kept);
  replacements.set(found, [injected, ...added]);
  return { replacements, notes: notesOn(found, injection, objects) };
}

function remove(objects: KubeObject[], words: string[]): Outcome {
  const workloads = words.length > 0 ? [pickWorkload(objects, words)] : objects.filter(isWorkload);
  const { replacements, notes }: Outcome = { replacements: new Map(), notes: [] };
  for (const workload of workloads) {
    const operator = injectedOperator(workload);
    if (!operator) continue;
    for (const companion of companionsAmong(objects, workload)) replacements.set(companion, []);
    if (isStandalone(workload)) {
      replacements.set(workload, []);
      notes.push(standaloneRemovalNote(operator, workload.metadata.namespace ?? ""));
    } else {
      replacements.set(workload, [removeSidecar(workload)]);
      notes.push(removalNote(workload, operator));
    }
  }
  return { replacements, notes: notes.length > 0 ? notes : ["there is no sidecar to remove"] };
}

function companionsAmong(objects: KubeObject[], workload: Workload): KubeObject[] {
  const operator = injectedOperator(workload);
  return objects.filter((object) => operator && isCompanion(object, operator, workload.metadata.namespace));
}

async function namespaceOf(session: Session, workload: Workload): Promise<string> {
  const own = workload.metadata.namespace;
  const given = session.flags.namespace;
  if (own && given && own !== given) {
    throw new UsageError(
      `${objectName(workload)} is in the namespace "${own}", not "${given}": leave out -n`,
    );
  }
  // Helm does not tell a post-renderer the release's namespace, and the context's may well be another.
  if (!own && !given && workload.metadata.annotations?.["postrenderer.helm.sh/postrender-filename"]) {
    throw new UsageError(
      `${objectName(workload)} names no namespace: add --post-renderer-args=--namespace=NAMESPACE`,
    );
  }
  return own || given || session.namespace();
}

function refuseClashes(added: KubeObject[], kept: KubeObject[]): void {
  const identity = ({ kind, metadata }: KubeObject): string =>
    `${kind}/${metadata.namespace}/${metadata.name}`;
  const taken = new Set(kept.map(identity));
  const clash = added.find((object) => taken.has(identity(object)));
  if (clash) throw new Error(`the input already has ${objectName(clash)}: choose another --operator`);
}
