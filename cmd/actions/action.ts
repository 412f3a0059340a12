// The one way in which a command or a key changes an object: say every risk, stop at one unless forced, write, and
// then check that the server has stored what was meant.
import { contentOf } from "../../lib/diff/content.ts";
import { equalJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus } from "../../lib/kube/errors.ts";
import { scrubbedBy } from "../../lib/masker/server.ts";
import { maskerFor } from "../../lib/status/facts.ts";
import { listed } from "../../lib/text/words.ts";
import type { InCluster } from "../cluster/reader.ts";
import { notFound } from "../kubectl/selection.ts";
import type { DryRun } from "./flags.ts";
import { annotationsPatch, guardedPatch } from "./patch.ts";
import { refusal } from "./refusal.ts";
import { compareReply } from "./reply.ts";

/** What one command does to one object. */
export type Action = {
  item: InCluster;
  /**
   * It is asked again, with a fresh copy, whenever another write comes first. A string says that there is nothing to
   * do, as in `is not paused`. It throws a `Refused` where even `--force` could not help.
   */
  plan(object: KubeObject): Write | string;
};

export type Write = {
  /** The object as it should be afterwards. */
  meant: KubeObject;
  manager: string;
  /** Clauses that say what harm it may do, or why it may not work. Going on takes `--force`. */
  risks: string[];
  /** Clauses that say what else the user should know first. */
  caveats: string[];
  /** Follows the object's name once it is written, as in `paused by spec.suspend`. */
  done: string;
  /** It only sets annotations, and is right whatever else is written meanwhile. */
  isUnconditional?: boolean;
  /** The API server may itself remove the annotation, and raise the generation in its place. */
  mayBeTaken?: boolean;
};

export type Written = { before: KubeObject; after: KubeObject };
export type Performed = { done: string; written?: Written };

type PerformOptions = {
  force?: boolean;
  dryRun?: DryRun;
  /** Called before anything is sent, and again if the write is planned anew. */
  announce(write: Write): void;
};

const MAX_CONFLICTS = 10;

export async function perform(
  client: KubeClient,
  action: Action,
  options: PerformOptions,
): Promise<Performed> {
  const { type, object: read } = action.item;
  const ref = { namespace: read.metadata.namespace, name: read.metadata.name ?? "" };
  for (let before = read, conflicts = 0; ; conflicts++) {
    const write = action.plan(before);
    if (typeof write === "string") return { done: write };
    if (write.risks.length > 0 && !options.force) {
      throw refusal(before, `${write.risks.join("; ")}; give --force to go on anyway`);
    }
    options.announce(write);
    try {
      const after = await send(client, action.item, before, write, options.dryRun);
      return { done: write.done, written: { before, after } };
    } catch (error) {
      if (!isStatus(error, 409) || conflicts === MAX_CONFLICTS) throw error;
    }
    const fresh = await client.get(type, ref);
    if (!fresh) throw notFound({ type, ...ref });
    if (fresh.metadata.uid !== read.metadata.uid)
      throw refusal(fresh, "it was replaced meanwhile; try again");
    before = fresh;
  }
}

/** For an action that has shown the user a spec. A write to the status, as a failing operator makes, is no edit. */
export function refuseIfEdited({ object: read }: InCluster, object: KubeObject, outcome: string): void {
  const isSame = object.metadata.deletionTimestamp === read.metadata.deletionTimestamp;
  if (isSame && equalJson(contentOf(object), contentOf(read))) return;
  throw refusal(object, `it has changed since it was read, so ${outcome}; look at it, and try again`);
}

export function annotationPath(key: string): string[] {
  return ["metadata", "annotations", key];
}

/** For `risks` and `caveats`: those that apply. */
export function clauses(...candidates: (string | false | undefined)[]): string[] {
  return candidates.filter((clause): clause is string => Boolean(clause));
}

async function send(
  client: KubeClient,
  item: InCluster,
  before: KubeObject,
  write: Write,
  dryRun?: DryRun,
): Promise<KubeObject> {
  const { meant, manager: fieldManager } = write;
  if (dryRun === true) return meant;
  const { namespace, name = "" } = before.metadata;
  const { type, body } = (write.isUnconditional ? annotationsPatch : guardedPatch)(before, meant);
  const showSecrets = !item.mask.hides;
  const scrub = scrubbedBy(
    ...[before, meant].map((object) => maskerFor({ ...item, object }, { showSecrets })),
  );
  // Strict, or a field that the schema lacks would be dropped.
  const options = { type, fieldManager, dryRun: dryRun === "server", strict: true, scrub };
  const after = await client.patch(item.type, { namespace, name }, body, options).catch((error) => {
    // Validation or a webhook has refused this object, and may accept the next.
    throw isStatus(error, 400, 413, 422) ? refusal(before, error.message, error) : error;
  });
  if (write.mayBeTaken && after.metadata.generation !== before.metadata.generation) return after;
  const { missed, stored } = compareReply({ before, meant, after }, item.tracker?.kind.listKeys);
  if (missed.length === 0) return after;
  const rest = stored.length > 0 ? `; only ${listed(stored)} ${dryRun ? "would be" : "was"} written` : "";
  const why = `the API server accepted the write, but a mutating webhook or policy overruled ${listed(missed, 10)}`;
  throw refusal(before, scrub(why + rest));
}
