import { readdirSync } from "node:fs";
import test from "ava";
import { readStamp } from "../../lib/api/stamp.ts";
import { formatPath } from "../../lib/json/path.ts";
import { readManifests } from "../../lib/kube/manifests.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { settle } from "../harness/settle.ts";
import { startSidecar } from "../harness/sidecar.ts";
import { corpus } from "./corpus.ts";

const PLACES = {
  condition: ["cert-manager", "cloudnative-pg", "cluster-api", "crossplane", "flux-kustomize", "flux-source"],
  field: ["helm-operator"],
  none: [
    "argo-cd",
    "argo-rollouts",
    "external-secrets",
    "gateway-api",
    "java-operator-sdk",
    "knative",
    "strimzi",
  ],
};
const read = async (folder, file) => (await readManifests([corpus(`crds/${folder}/${file}.yaml`)]))[0];

test.before(async ({ context }) => {
  context.cluster = await startControlPlane();
  const crds = await Promise.all(
    Object.values(PLACES)
      .flat()
      .map((folder) => read(folder, "crd")),
  );
  await context.cluster.apply(crds);
  context.sidecar = await startSidecar(context.cluster, {
    operator: "corpus",
    track: crds.map(({ metadata }) => metadata.name),
  });
});
test.after.always(async ({ context }) => {
  await context.sidecar?.stop();
  await context.cluster?.stop();
});

test("every CRD in the corpus is tested", (t) => {
  t.deepEqual(Object.values(PLACES).flat().sort(), readdirSync(corpus("crds")).sort());
});

for (const [place, folders] of Object.entries(PLACES)) {
  for (const folder of folders) {
    test(`${folder} is tracked, edited and diffed, and its stamp's place is ${place}`, async (t) => {
      const { cluster, sidecar } = t.context;
      const example = await read(folder, "example");
      const type = await cluster.discovery.forKind(example.apiVersion, example.kind);
      const ref = { namespace: type.namespaced ? "default" : undefined, name: example.metadata.name };
      const created = await cluster.client.create(type, {
        ...example,
        metadata: { ...example.metadata, ...ref },
      });
      const first = await sidecar.begin(created);
      t.is(first.action, "initial");
      await sidecar.finish(first);

      const { edited, path, old, value } = await editOneValue(cluster.client, type, ref, created.spec);
      const diff = () =>
        cluster.kubectl(["reconcile", "diff", `${type.plural}.${type.group}`, ref.name, "--show-secrets"], {
          reject: false,
        });
      const waiting = await eventually(async () =>
        ((result) => result.exitCode === 1 && result)(await diff()),
      );
      t.true(waiting.stdout.includes(`${JSON.stringify(old)} → ${JSON.stringify(value)}`), waiting.stdout);
      const plan = await sidecar.begin(edited);
      t.like(
        plan,
        { action: "update", previous: { spec: created.spec }, changes: [{ op: "replace", old, new: value }] },
        path,
      );
      await sidecar.finish(plan);
      t.is((await diff()).exitCode, 0);

      const current = () => cluster.client.get(type, ref);
      if (place === "none") {
        await settle(cluster, sidecar, type);
        t.is((await current()).metadata.resourceVersion, edited.metadata.resourceVersion);
      } else {
        await eventually(async () => readStamp(await current(), place)?.hash === plan.hash);
        t.deepEqual((await current()).spec, edited.spec);
      }
    });
  }
}

/** Changes the first value that the schema lets change. Names identify list items, so they are left. */
async function editOneValue(client, type, ref, spec) {
  for (const [path, old] of leaves(spec, ["spec"]).filter(([path]) => path.at(-1) !== "name")) {
    const value = { string: `${old}2`, number: old + 1, boolean: !old }[typeof old];
    const patch = [
      { op: "replace", path: `/${path.map((key) => key.replaceAll("/", "~1")).join("/")}`, value },
    ];
    try {
      return {
        edited: await client.patch(type, ref, patch, { type: "json" }),
        path: formatPath(path),
        old,
        value,
      };
    } catch (error) {
      if (error.status !== 422) throw error;
    }
  }
  throw new Error(`no value of ${type.kind} can be edited`);
}

function leaves(value, path) {
  if (typeof value !== "object") return [[path, value]];
  return Object.entries(value ?? {}).flatMap(([key, child]) => leaves(child, [...path, key]));
}
