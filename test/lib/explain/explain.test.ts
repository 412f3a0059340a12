import test from "ava";
import { FINDING_NAMES } from "../../../lib/explain/findings/catalogue.ts";
import { explain } from "../../../lib/explain/findings/explain.ts";
import {
  assessed,
  attempt,
  bucket,
  iso,
  minutesAgo,
  NOW,
  RULES,
  ready,
  recordOf,
  revision,
  tracker,
  wrote,
} from "../status/fixtures.ts";
import { among, recorded } from "./causes/recorded.ts";

const A = bucket(1, { name: "a" });
const B = bucket(2, { name: "b" }, { metadata: { managedFields: [wrote("argocd-controller", 14, "name")] } });
const A3 = bucket(3, A.spec);
const base = { object: A, tracker: tracker(), record: recordOf(A) };
const working = (...attempts) => recordOf(A, { attempts });
const deleting = bucket(2, A.spec, {
  metadata: { deletionTimestamp: iso(3000), finalizers: ["foregroundDeletion"] },
});
const annotated = (annotations, more = {}) => bucket(1, A.spec, { metadata: { annotations }, ...more });
const flux = (handled: string) => ({
  ...annotated({ "reconcile.fluxcd.io/requestedAt": "t2" }, { status: { lastHandledReconcileAt: handled } }),
  apiVersion: "source.toolkit.fluxcd.io/v1",
});
const busy = (path: string, writers: string[], more = {}) => {
  const paths = [{ path, writers, writes: 9 }];
  return tracker({ busy: [{ ...A, ...A.metadata, writesPerSecond: 7.4, lastWriteAt: NOW, paths, ...more }] });
};
const undone = (managers: string[], minutes = 1) => {
  const changes = [{ path: "spec.name", op: "replace", old: "b", new: "a" }];
  const edit = revision(B, A, { managers: ["kubectl-edit"], at: minutesAgo(minutes) - 4000, changes });
  return {
    object: A3,
    record: recordOf(A3, { history: [edit, revision(A3, B, { managers, at: minutesAgo(1), changes })] }),
  };
};
const self = { id: { apiVersion: "v1", kind: "Bucket", name: "photos" }, count: 1, causes: [] };
const diagnosis = ({ tree = self, ...more } = {}) => ({
  diagnosis: { tree, root: { cause: tree.causes[0] ?? tree, owners: [] }, warnings: [], unread: [], ...more },
});
const event = (minutes) =>
  diagnosis({ warnings: [{ words: "Refused: no", count: 4, at: Date.parse(iso(minutes)) }] });
const failing = { ...self, problem: { code: "Failing", message: "disk full", stuck: true } };

/** No pattern means that the finding must be absent. */
const TABLE: [name: string, when: string, facts: object, says?: RegExp, options?: object][] = [
  ["waitingEdits", "a field differs", { object: B }, /"path":"spec.name".*"manager":"argocd-controller"/],
  ["waitingEdits", "nothing differs", {}],
  [
    "undoAdvice",
    "an edit by hand fails",
    { object: bucket(2, B.spec), record: working(attempt(B, "failed")) },
    /put back generation 1: kubectl reconcile undo \S+\/photos -n prod/,
  ],
  ["undoAdvice", "Argo CD made the edit that fails", { object: B, record: working(attempt(B, "failed")) }],
  ["undoAdvice", "an edit only waits", { object: bucket(2, B.spec) }],
  [
    "failingAttempt",
    "the attempt fails",
    { object: B, record: working(attempt(B, "failed", { failures: 9, message: "Denied" })) },
    /^Failed 9 times in 14m: Denied\. Last reported 40s ago\./,
  ],
  [
    "runningAttempt",
    "an operation is pending",
    { object: B, record: working(attempt(B, "pending", { progress: "op-1" })) },
    /^Applying for 14m: operation op-1\..*reconcile wait/,
  ],
  [
    "unfinishedWork",
    "a failed edit was reverted",
    { object: A3, record: working(attempt(B, "failed")) },
    /failed generation 2 may have changed spec.name/,
  ],
  [
    "blockingFinalizer",
    "a built-in finalizer waits",
    { object: deleting },
    /^Deleting for 2d: waiting for finalizer foregroundDeletion.*objects that it owns/,
  ],
  [
    "failingDeletion",
    "clean-up fails",
    {
      object: deleting,
      record: working(attempt(deleting, "failed", { action: "delete", message: "NotEmpty" })),
    },
    /failing: NotEmpty/,
  ],
  [
    "paused",
    "an annotation pauses it",
    { object: { ...annotated({ "crossplane.io/paused": "true" }), apiVersion: "a.crossplane.io/v1" } },
    /kubectl reconcile resume bucket.a.crossplane.io\/photos -n prod/,
  ],
  [
    "unansweredTrigger",
    "our token is new",
    { object: annotated({ "kubectl-reconcile.dev/requestedAt": "t1" }) },
    /^Applied, but a trigger is unanswered/,
  ],
  [
    "unansweredTrigger",
    "our token was handled",
    {
      object: annotated({ "kubectl-reconcile.dev/requestedAt": "t1" }),
      record: recordOf(A, { trigger: "t1" }),
    },
  ],
  [
    "unansweredTrigger",
    "Flux has not echoed it",
    { object: flux("t1"), record: undefined },
    /the request t2 is unanswered/,
  ],
  ["unansweredTrigger", "Flux has echoed it", { object: flux("t2"), record: undefined }],
  [
    "ignoredEdit",
    "an ignored field was written",
    {
      object: bucket(
        2,
        { ...A.spec, description: "x" },
        { metadata: { managedFields: [wrote("me", 3, "description")] } },
      ),
    },
    /^Applied\. Your edit to spec.description is ignored/,
  ],
  [
    "ignoredEdit",
    "it is not known what changed",
    { object: A3 },
    /^Applied\. \[.*between generations 1 and 3/,
  ],
  [
    "undoneEdit",
    "another manager reverts",
    undone(["argocd-controller"]),
    /^Applied, but your edit was undone: argocd-controller set spec.name back after 4s\./,
  ],
  ["undoneEdit", "its author reverts", undone(["kubectl-edit"])],
  ["undoneEdit", "the revert comes hours later", undone(["argocd-controller"], 300)],
  [
    "schemaDefault",
    "the spec differs at one generation",
    { object: bucket(1, { ...A.spec, tier: "x" }) },
    /^Applied\..*a default in the CRD/,
  ],
  [
    "changedRules",
    "the rules differ",
    { tracker: tracker({}, { view: { ...RULES, ignore: [] } }) },
    /^Applied\..*rules have changed/,
  ],
  ["appliedRevision", "the operator reported", {}, /generation 1, 6d ago, reported by the operator/],
  [
    "appliedRevision",
    "the status implies it",
    { object: { ...A, status: ready(1) }, record: recordOf(A, {}, "inferred") },
    /^Applied \(inferred\).*inferred from its status/,
  ],
  [
    "lastRun",
    "a trigger caused it",
    { record: recordOf(A, { history: [revision(A, A, { reasons: ["triggered", "due"] })] }) },
    /because it was triggered and a resync was due/,
  ],
  ["restoredStatus", "the status is ahead", { object: { ...A, status: ready(7) } }, /about generation 7/],
  ["staleReady", "Ready is old", { object: { ...B, status: ready(1) } }, /True, but about generation 1/],
  [
    "readiness",
    "it is applied and unhealthy",
    { object: { ...A, status: ready(1, "False", { reason: "Full" }) } },
    /^Applied, but Degraded: .*Full/,
  ],
  ["warningEvents", "one is recent", {}, /Refused: no \(4 times, last 5m ago\)/, event(5)],
  ["warningEvents", "it is old", {}, undefined, event(90)],
  ["warningEvents", "it is old, but was saved with the object", {}, /Refused/, { ...event(90), saved: true }],
  [
    "causeChain",
    "a child fails",
    {},
    /^Applied, but bucket\/photos is failing. The cause is .*disk full/,
    diagnosis({ tree: { ...self, causes: [failing] } }),
  ],
  [
    "statusWarning",
    "a condition warns",
    {
      object: bucket(
        1,
        {},
        { status: { conditions: [{ type: "Warning", status: "True", message: "soon gone" }] } },
      ),
    },
    /soon gone/,
  ],
  [
    "ownFault",
    "a closer look found it",
    {},
    /^Applied, but no pod/,
    diagnosis({ tree: { ...self, problem: { code: "Broken", message: "no pod", stuck: true } } }),
  ],
  [
    "containerLog",
    "the log has a line",
    {},
    /no disk/,
    diagnosis({ root: { cause: self, owners: [], log: { line: "no disk" } } }),
  ],
  [
    "precedingChanges",
    "a ConfigMap was written",
    {},
    /configmap\/cfg was written 5m ago/,
    diagnosis({
      changed: { configs: [{ kind: "ConfigMap", name: "cfg", at: Date.parse(iso(5)), pods: [] }] },
    }),
  ],
  [
    "unreadLinks",
    "a right is missing",
    {},
    /may lie deeper: no right/,
    diagnosis({ tree: failing, unread: ["no right"] }),
  ],
  ["unreadLinks", "nothing is wrong", {}, undefined, diagnosis({ unread: ["no right"] })],
  [
    "sourceRevision",
    "Flux has applied one",
    { object: among(recorded("healthy"), "Kustomization/web") },
    /main@sha1:03fa086 is applied/,
  ],
  [
    "deadSidecar",
    "the Lease has run out",
    { object: B, tracker: tracker({ renewedAt: minutesAgo(9) }) },
    /not heard from for 9m.*kubectl get pods -n bucket-system/,
  ],
  [
    "silentOperator",
    "no call follows the edit",
    { object: B, tracker: tracker({ lastCallAt: minutesAgo(16) }) },
    /no call from the operator for 16m/,
  ],
  ["silentOperator", "there is nothing to do", { tracker: tracker({ lastCallAt: minutesAgo(50) }) }],
  [
    "silentOperator",
    "it is the sidecar whose writes are refused",
    { object: B, tracker: tracker({ lastCallAt: minutesAgo(16), problems: ["refused"] }) },
  ],
  ["liveOperator", "it never calls", { tracker: tracker({ lastCallAt: undefined }) }, /sidecar alive"/],
  [
    "sidecarProblems",
    "it is about another namespace",
    { tracker: tracker({ problems: ["forbidden"], problemCauses: [{ namespace: "dev" }] }) },
  ],
  [
    "fight",
    "the object also fails",
    {
      object: B,
      record: working(attempt(B, "failed", { message: "Denied" })),
      tracker: busy("spec.name", ["argo", "op"]),
    },
    /^Failed: Denied.*are fighting.* kubectl logs [^"]*$/,
  ],
  ["liveOperator", "it calls", {}, /sidecar alive, last call from the operator 0s ago/],
  [
    "sidecarProblems",
    "a right is missing",
    { tracker: tracker({ problems: ["forbidden"] }) },
    /forbidden.*reconcile doctor/,
  ],
  [
    "erasedStamp",
    "stamping has stopped",
    { tracker: tracker({}, { stamp: { erased: 3, stopped: true } }) },
    /erased 3 stamps.*no longer/,
  ],
  [
    "missingRecord",
    "it may not be read",
    {
      object: { ...B, status: ready(1) },
      record: undefined,
      missingRecord: { cause: "hidden", why: "you may not" },
    },
    /You may not, so no diff\./,
  ],
  [
    "loop",
    "one writer rewrites status",
    { tracker: busy("status.at", ["op"]) },
    /^Applied\. It is in a loop.*7\.4 writes/,
  ],
  [
    "loop",
    "it ended minutes ago",
    { tracker: busy("status.at", ["op"], { lastWriteAt: minutesAgo(4) }) },
    /^Applied\..*until 4m ago/,
  ],
  [
    "loop",
    "a burst of edits is over",
    { tracker: busy("spec.name", ["me"], { lastWriteAt: minutesAgo(2) }) },
  ],
  ["loop", "a namesake loops", { tracker: busy("status.at", ["op"], { namespace: "dev" }) }],
  [
    "fight",
    "history has the values",
    { ...undone(["op"]), tracker: busy("spec.name", ["argo", "op"]) },
    /flips between \\"a\\" and \\"b\\", written by argo and op/,
  ],
  [
    "fight",
    "only a sample could give the values",
    { object: B, tracker: busy("spec.name", ["argo", "op"]) },
    /^Pending for 14m: the operator has not picked up generation 2\. argo and op are fighting.*--sample 10s/,
  ],
  ["quietSample", "a sample saw nothing", {}, /no loop or fight in 10s/, { sample: { durationMs: 10_000 } }],
];

for (const [name, when, facts, says, options] of TABLE) {
  test(`${name} is ${says ? "found" : "not found"} when ${when}`, (t) => {
    const { verdict, findings, next } = explain(assessed({ ...base, ...facts }), { now: NOW, ...options });
    const found = findings.filter((finding) => finding.name === name);
    t.is(found.length, says ? 1 : 0);
    if (says) t.regex(`${verdict} ${JSON.stringify(found)} ${next}`, says);
  });
}

test("every finding has a row in the table", (t) => {
  t.deepEqual(
    FINDING_NAMES.filter((name) => !TABLE.some((row) => row[0] === name && row[3])),
    // These are tested with a real sidecar, in test/cmd/explain.
    ["openSteps", "heldSteps", "unnamedEdit", "uncleanedSpecs"],
  );
});

test("a healthy object has no next step, and a suggested command quotes an odd name", (t) => {
  t.is(explain(assessed(base), { now: NOW }).next, undefined);
  const object = bucket(1, {}, { metadata: { name: "a'; rm x" } });
  t.is(
    explain(assessed({ object }), { now: NOW }).next,
    "kubectl describe 'bucket.demo.example.com/a'\\''; rm x' -n prod",
  );
});

const ODD = "--x=$(id);`id` y";
const owned = { "f:metadata": { "f:finalizers": { [`v:${JSON.stringify(ODD)}`]: {} } } };
const held = {
  deletionTimestamp: iso(5),
  finalizers: [ODD],
  managedFields: [{ manager: ODD, fieldsV1: owned }],
};
for (const [what, facts, word] of [
  ["pod", { object: B, tracker: tracker({ pod: ODD }) }, `pod/${ODD}`],
  ["finalizer and its owner", { object: bucket(2, {}, { metadata: held }), record: undefined }, ODD],
  ["looping writer", { tracker: busy("status.at", [ODD]) }, ODD],
  ["fighting writer", { ...undone(["op"]), tracker: busy("spec.name", [ODD, "op"]) }, ODD],
  ["manager that undoes an edit", undone([ODD]), ODD],
] as const) {
  test(`the next step quotes an odd ${what}`, (t) => {
    const { next } = explain(assessed({ ...base, ...facts }), { now: NOW });
    t.true(next.includes(`'${word}'`), next);
    t.regex(next.replaceAll(`'${word}'`, ""), /^[\w ,.-]+$/);
  });
}

test("a reason that only a later release knows is shown as it is", (t) => {
  const record = recordOf(A, { history: [revision(A, undefined, { reasons: ["moon-phase"] })] });
  t.regex(JSON.stringify(explain(assessed({ ...base, record }), { now: NOW })), /because moon-phase/);
});
