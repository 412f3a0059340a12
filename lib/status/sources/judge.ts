// Corrects what an object's own status says by what its source says.
import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { type Masker, maskerOf, unmasked } from "../../masker/masker.ts";
import { objectName } from "../../text/words.ts";
import { healthOf } from "../health.ts";
import { pausedBy } from "../profiles/catalogue.ts";
import { infer } from "../profiles/inference.ts";
import { groupKind, type Lookup, stubOf } from "../related.ts";
import { condition, listOf, text, trueCondition } from "../signals.ts";
import { switchesOf } from "../switches/catalogue.ts";
import { failed, type Inference, unknown, working } from "../verdict.ts";
import { CLAIM, fluxSourceOf, revisionsOf, shortRevision } from "./source.ts";

export type Source = Lookup & {
  /** The source's own, for a HelmChart, which stands between a HelmRelease and its repository. */
  source?: Source;
  /** For its messages, with the `redact` rules of a sidecar that tracks it. */
  mask?: Masker;
};

export type SourceCode =
  /** The source has a revision that the object has not applied. */
  | "NewRevision"
  /** The source was edited or triggered, and may be about to have one. */
  | "Fetching"
  /** The claim's StorageClass binds it only once a pod uses it. */
  | "WaitForFirstConsumer"
  | "Failing"
  | "Absent"
  | "Unread";

type SourceJudgement = Inference & { bySource: SourceCode };

/** Undefined where the source changes nothing, and `own` stands. */
export function judgeBySource(
  object: KubeObject,
  own: Inference,
  source: Source | undefined,
): SourceJudgement | undefined {
  if (!source || own.behind) return undefined;
  if (groupKind(object) === CLAIM) return byStorageClass(own, source);
  return fluxSourceOf(object) ? byFluxSource(object, own, source) : byIssuer(own, source);
}

/** A class that is missing is no failure yet: a volume made by hand may name it, and then the claim binds. */
function byStorageClass(own: Inference, storageClass: Source): SourceJudgement | undefined {
  if (own.verdict !== "working" || storageClass.result !== "found") return undefined;
  if (text(storageClass.object, "volumeBindingMode") !== "WaitForFirstConsumer") return undefined;
  return {
    verdict: "applied",
    why: "it waits for a first pod to be scheduled with it (WaitForFirstConsumer)",
    code: "WaitsForConsumer",
    bySource: "WaitForFirstConsumer",
  };
}

function byIssuer(own: Inference, issuer: Source): SourceJudgement | undefined {
  if (own.verdict !== "working" || issuer.result === "unread") return undefined;
  const name = `its ${issuer.id.kind} "${issuer.id.name}"`;
  if (issuer.result === "absent")
    return { ...failed(`${name} does not exist`, own.since), bySource: "Absent" };
  const { health, why } = healthOf(issuer.object);
  if (health !== "Degraded") return undefined;
  return { ...failed(`${name} is not ready: ${masked(why, issuer)}`, own.since), bySource: "Failing" };
}

function byFluxSource(object: KubeObject, own: Inference, source: Source): SourceJudgement | undefined {
  const name = `its source ${objectName(stubOf(source.id))}`;
  const pending = (bySource: SourceCode, why: string, since?: number): SourceJudgement => ({
    ...working(why, since),
    behind: true,
    bySource,
  });
  if (source.result !== "found") {
    if (own.verdict !== "applied") return undefined;
    if (source.result === "absent") return pending("Absent", `${name} does not exist`);
    return { ...unknown(`${name} may have a newer revision, and ${source.why}`), bySource: "Unread" };
  }

  const { fetched, fetchedAt, attempted, applied } = revisionsOf(object, source.object);
  const isNew = fetched !== undefined && fetched !== (own.verdict === "applied" ? applied : attempted);
  const newRevision = (): SourceJudgement =>
    pending(
      "NewRevision",
      `${name} has revision ${shortRevision(fetched ?? "")}, which it has not applied`,
      fetchedAt,
    );
  if (own.verdict === "applied" && isNew && applied !== undefined) return newRevision();
  if (own.verdict === "failed") {
    if (trueCondition(object, "Stalled") && object.kind !== "HelmRelease") return undefined;
    if (isNew && failedEarlier(object, fetchedAt)) return newRevision();
    if (fetched && isFirstTry(object, fetched)) {
      return {
        ...working(`it is applying revision ${shortRevision(fetched)}`, fetchedAt),
        bySource: "NewRevision",
      };
    }
  } else if (own.verdict !== "applied") return undefined;

  if (pausedBy(source.object)) return undefined;
  const itsOwn = infer(source.object);
  const further = judgeBySource(source.object, itsOwn, source.source);
  const theirs = further ?? itsOwn;
  if (theirs.code === "NotReconciled") return undefined;
  const isFetching = hasOpenRequest(source.object) || (theirs.verdict === "working" && fetched !== undefined);
  if (isFetching && further?.bySource !== "Failing" && further?.bySource !== "Absent") {
    return pending("Fetching", `${name} has yet to fetch the latest revision`, theirs.since);
  }
  if (own.verdict !== "applied") return undefined;
  if (further) return { ...further, why: `${name} is not up to date: ${further.why}` };
  if (theirs.verdict !== "failed") return undefined;
  return pending("Failing", `${name} cannot fetch: ${masked(theirs.why, source)}`, theirs.since);
}

/** Failures that Flux reports after it has written `lastAttemptedRevision`, so that they are about that revision. */
const ABOUT_A_REVISION =
  /^(Build|Reconciliation|Prune|HealthCheck|Install|Upgrade|Test)Failed$|^(Rollback|Uninstall)/;

/** Whether the failure is from before the source's revision. Flux can fail on one, and not say that it tried it. */
function failedEarlier(object: KubeObject, fetchedAt = 0): boolean {
  const { reason = "", since = Number.POSITIVE_INFINITY } = condition(object, "Ready") ?? {};
  return ABOUT_A_REVISION.test(reason) || since < fetchedAt;
}

/** It is at work, and what makes it look like a retry is the failure of another revision. */
function isFirstTry(object: KubeObject, fetched: string): boolean {
  const last = text(listOf(field(object.status, "history"))[0], "metadata", "revision");
  return condition(object, "Ready")?.status === "Unknown" && last !== undefined && last !== fetched;
}

/** Nothing answers one on an ExternalArtifact. */
function hasOpenRequest(source: KubeObject): boolean {
  if (switchesOf(source).trigger?.acknowledgement?.by !== "echo") return false;
  const { metadata, status } = source;
  const request = text(metadata, "annotations", "reconcile.fluxcd.io/requestedAt");
  return request !== undefined && request !== text(status, "lastHandledReconcileAt");
}

/** The source's message may quote a credential from its own spec, which the other object's masker does not know. */
function masked(message: string, { object, mask }: { object: KubeObject; mask?: Masker }): string {
  return (mask ?? maskerOf({ object, redact: [] })).text(unmasked(message));
}
