import test from "ava";
import { Lineage } from "../../../cmd/cluster/lineage.ts";

const object = (uid: string, kind?: string, owner?: string) => ({
  apiVersion: "v1",
  kind: "Any",
  metadata: {
    uid,
    ownerReferences: owner ? [{ apiVersion: "v1", kind, name: owner, uid: owner }] : undefined,
  },
});
const ALL = ["Deployment", "PersistentVolumeClaim", "ReplicaSet", "Pod"];

test("an owner's chain is admitted, and its neighbour's is not", (t) => {
  const lineage = new Lineage([object("db")]);
  t.true(lineage.admit(object("own", "Database", "db"), ALL));
  t.false(lineage.admit(object("other", "Database", "another-db"), ALL));
  t.false(lineage.admit(object("alone"), ALL));
  t.true(lineage.admit(object("own-set", "Deployment", "own"), ["ReplicaSet", "Pod"]));
  t.false(lineage.admit(object("other-set", "Deployment", "other"), ["ReplicaSet", "Pod"]));
  t.true(lineage.admit(object("own-pod", "ReplicaSet", "own-set"), ["Pod"]));
  t.false(lineage.admit(object("other-pod", "ReplicaSet", "other-set"), ["Pod"]));
});

test("an object that comes before its owner is admitted, with what it owns", (t) => {
  const lineage = new Lineage([object("db")]);
  t.true(lineage.admit(object("claim", "Pod", "driver"), ALL));
  t.true(lineage.admit(object("helper", "PersistentVolumeClaim", "claim"), ["Pod"]));
  t.true(lineage.admit(object("executor", "Pod", "driver"), ["Pod"]));
});
