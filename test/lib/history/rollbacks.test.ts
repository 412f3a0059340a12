// What a workload's revisions prove of having worked, and what they do not.
import test from "ava";
import { planTemplateUndo } from "../../../lib/history/undo/from-workload.ts";
import { revisionsOf } from "../../../lib/history/workloads/revisions.ts";
import { templateTimeline } from "../../../lib/history/workloads/timeline.ts";
import { assess } from "../../../lib/status/assess.ts";
import { time } from "./writes.ts";

const template = (image) => ({ spec: { containers: [{ name: "web", image }] } });
const child = (name, minute, more = {}) => ({
  name,
  creationTimestamp: time(minute),
  ownerReferences: [{ uid: "u" }],
  ...more,
});
const controllerRevision = (image, minute, revision) => ({
  kind: "ControllerRevision",
  metadata: child(image, minute),
  revision,
  data: { spec: { template: template(image) } },
});
const replicaSet = (image, minute, revision, history?) => ({
  kind: "ReplicaSet",
  metadata: child(image, minute, {
    labels: { "rollouts-pod-template-hash": image },
    annotations: {
      "rollout.argoproj.io/revision": revision,
      "rollout.argoproj.io/revision-history": history,
    },
  }),
  spec: { template: template(image) },
});

function read(kind, image, status, related) {
  const object = {
    apiVersion: kind === "Rollout" ? "argoproj.io/v1alpha1" : "apps/v1",
    kind,
    metadata: { name: "web", uid: "u", generation: 1 },
    spec: { replicas: 1, template: template(image) },
    status: { observedGeneration: 1, replicas: 1, ...status },
  };
  const [item, revisions] = [assess({ object }, Date.parse(time(30))), revisionsOf(object, related)];
  return {
    outcomes: templateTimeline(item, revisions).map(({ outcome }) => outcome),
    undo: (to?) => planTemplateUndo(item, revisions, to),
  };
}

const stable = (hash) => ({ currentPodHash: hash, stableRS: hash });
const on = (current, update, more) => ({ currentRevision: current, updateRevision: update, ...more });
const ready = { readyReplicas: 1, availableReplicas: 1, currentReplicas: 1, updatedReplicas: 1 };

for (const [kind, status, related] of [
  ["Rollout", stable("good"), [replicaSet("good", 0, "3", "1"), replicaSet("bad", 5, "2")]],
  [
    "StatefulSet",
    on("good", "good", ready),
    [controllerRevision("good", 0, 3), controllerRevision("bad", 5, 2)],
  ],
]) {
  test(`a second undo of a ${kind} does not go back to what the first took back`, (t) => {
    const { outcomes, undo } = read(kind, "good", status, related);
    t.deepEqual(outcomes.slice(0, 2), ["applied", "rolled back"]);
    t.regex(undo().risks.join(), /revision 2 was rolled back/);
    t.deepEqual(undo(2).risks, []);
  });
}

test("a revision that a new template replaced may be put back", (t) => {
  const { outcomes, undo } = read("Rollout", "new", stable("new"), [
    replicaSet("old", 0, "1"),
    replicaSet("new", 5, "2"),
  ]);
  t.deepEqual(outcomes, ["applied", "replaced"]);
  t.like(undo(), { name: "revision 1", risks: { length: 0 } });
});

const FIRST = controllerRevision("one", 0, 1);
const BOTH = [FIRST, controllerRevision("two", 5, 2)];
for (const [title, image, status, related, outcomes] of [
  ["whose pod is ready", "one", on("one", "one", ready), [FIRST], ["applied"]],
  [
    "whose pod never ran",
    "one",
    on("one", "one", { currentReplicas: 1, updatedReplicas: 1 }),
    [FIRST],
    ["applying"],
  ],
  ["whose pod cannot be made", "one", on("one", "one", { replicas: 0 }), [FIRST], ["applying"]],
  [
    "whose pod never ran, after an edit",
    "two",
    on("one", "two", { currentReplicas: 1 }),
    BOTH,
    ["applying", "replaced"],
  ],
  [
    "whose only pod was ready, and so replaced",
    "two",
    on("one", "two", { updatedReplicas: 1 }),
    BOTH,
    ["applying", "applied"],
  ],
]) {
  test(`the first revision of a StatefulSet ${title} is ${outcomes.at(-1)}`, (t) => {
    t.deepEqual(read("StatefulSet", image, status, related).outcomes, outcomes);
  });
}

test("a revision that Argo lists again, as at each pause, was not rolled back", (t) => {
  const { outcomes, undo } = read("Rollout", "new", stable("new"), [
    replicaSet("old", 0, "1", "1,1"),
    replicaSet("new", 5, "2", "2"),
  ]);
  t.deepEqual(outcomes, ["applied", "replaced"]);
  t.like(undo(), { name: "revision 1", risks: { length: 0 } });
});
