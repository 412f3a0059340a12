// Applying 50,000 objects takes 200,000 writes. So one is applied for real, and the others are copies of
// what that left in etcd, from where the API server serves them like any other.
import { randomUUID } from "node:crypto";
import { RECORD_TYPE, recordName } from "../../lib/api/names.ts";
import { fieldHash } from "../../lib/api/stamp-fields.ts";
import { hashOf } from "../../lib/diff/hash.ts";
import { field, type Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { BUCKETS } from "../examples/rig.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import { bucket, OPERATOR, refOf, withSidecar } from "./fleet.ts";

/** etcd takes 128 operations in a transaction. */
const BATCH = 64;

type Row = { key: string; value: string };

/** What is done with the one real object, and the flags of the sidecar that it is done with. */
type Seeding = { apply(sidecar: Sidecar, object: KubeObject): Promise<unknown>; args?: string[] };
const WHOLE_VIEW: Seeding = { apply: async (sidecar, object) => sidecar.finish(await sidecar.begin(object)) };

/** Leaves `count` Buckets, each with its record and stamp. */
export async function seedApplied(
  cluster: ControlPlane,
  count: number,
  { apply, args }: Seeding = WHOLE_VIEW,
): Promise<void> {
  const first = await cluster.client.create(BUCKETS, bucket(0));
  await withSidecar(
    cluster,
    async (sidecar) => {
      await apply(sidecar, first);
      await eventually(async () =>
        field(await cluster.client.get(BUCKETS, refOf(0)), "status", "lastApplied"),
      );
    },
    { args },
  );
  const originals = [await onlyRow(cluster, BUCKETS), await onlyRow(cluster, RECORD_TYPE)];
  const oldTexts = particulars(0, first.metadata.uid ?? "");
  for (let start = 1; start < count; start += BATCH) {
    const indexes = Array.from({ length: Math.min(BATCH, count - start) }, (_, offset) => start + offset);
    const success = indexes.flatMap((index) => {
      const newTexts = particulars(index, randomUUID());
      const copy = (text: string): string =>
        btoa(oldTexts.reduce((result, old, at) => result.replaceAll(old, newTexts[at] as string), text));
      return originals.map(({ key, value }) => ({ requestPut: { key: copy(key), value: copy(value) } }));
    });
    await etcd(cluster, "txn", { success });
  }
  // Until its cache has caught up, the API server is busy and would slow whatever is measured first.
  const cached = ({ group, version, plural }: typeof BUCKETS, namespace: string | undefined, name: string) =>
    cluster.client.request({
      path: `/apis/${group}/${version}/namespaces/${namespace}/${plural}/${name}`,
      query: { resourceVersion: "0" },
    });
  const last = refOf(count - 1);
  await eventually(() => cached(BUCKETS, last.namespace, last.name), { timeoutMs: 300_000 });
  await eventually(() => cached(RECORD_TYPE, OPERATOR, particulars(count - 1, "")[0] as string), {
    timeoutMs: 300_000,
  });
}

/** Every text that is one object's own, those that contain another first. */
function particulars(index: number, uid: string): string[] {
  const { apiVersion, kind, spec } = bucket(index);
  const ref = refOf(index);
  const { description, users } = spec as { description: string; users: { name: string }[] };
  return [
    recordName(OPERATOR, { apiVersion, kind, ...ref }),
    ref.name,
    ref.namespace ?? "",
    uid,
    hashOf({ spec: spec as Json }),
    ...[ref.name, description, users].map(fieldHash),
    description,
    ...users.map(({ name }) => name),
  ];
}

async function onlyRow(cluster: ControlPlane, { group, plural }: typeof BUCKETS): Promise<Row> {
  const folder = `/registry/${group}/${plural}`;
  const { kvs } = await etcd(cluster, "range", { key: btoa(`${folder}/`), range_end: btoa(`${folder}0`) });
  const [{ key, value }] = kvs as [Row];
  return { key: atob(key), value: atob(value) };
}

export async function etcd(cluster: ControlPlane, method: string, body: object): Promise<{ kvs?: Row[] }> {
  const response = await fetch(`${cluster.etcd.url}/v3/kv/${method}`, {
    method: "POST",
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
  return (await response.json()) as { kvs?: Row[] };
}
