// Each command at one size and at ten times that: many objects, and one object with a long list.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUCKETS } from "../examples/rig.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import { type Expected, type Usage, usageOf } from "./commands.ts";
import { crdOf, withCluster, withSidecar } from "./fleet.ts";
import { type Figure, ratio, timed } from "./measure.ts";
import { seedApplied } from "./seed.ts";
import { size } from "./sizes.ts";

const SMALL = size(500);

const MEMBERS = {
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["id"],
  items: {
    type: "object",
    required: ["id"],
    properties: { id: { type: "string" }, role: { type: "string" } },
  },
};
export const ROSTER = crdOf("demo.example.com", "Roster", {
  statusSubresource: true,
  spec: { type: "object", properties: { members: MEMBERS } },
});

type Results = Map<string, Partial<Usage> & Pick<Usage, "ms">>;
type Measure = (command: string, expected: Expected) => Promise<void>;

export async function benchGrowth(): Promise<Figure[]> {
  const small = await withCluster((cluster) => measureAll(cluster, SMALL));
  const large = await withCluster((cluster) => measureAll(cluster, SMALL * 10));
  return [...large].map(([name, { ms, megabytes }]) => {
    const base = small.get(name);
    const figure = ratio(name, ms, base?.ms ?? 0);
    const memory = megabytes ? `, ${megabytes.toFixed(0)} MB / ${base?.megabytes?.toFixed(0)} MB` : "";
    return { ...figure, from: figure.from + memory };
  });
}

async function measureAll(cluster: ControlPlane, count: number): Promise<Results> {
  const results: Results = new Map();
  const measure =
    (input: string): Measure =>
    async (command, expected) => {
      const args = command.replace("FILE", join(cluster.dir, "input.json")).split(" ");
      results.set(`${input}: ${command}`, await usageOf(cluster, args, expected));
    };
  await seedApplied(cluster, count);
  await cluster.apply(ROSTER.crd);
  await withSidecar(
    cluster,
    async (sidecar) => {
      // This fills the discovery cache.
      await usageOf(cluster, ["status", "rosters"], { prints: "No resources" });
      await measureObjects(cluster, measure("Objects"));
      await measureList(cluster, sidecar, count, measure("List items"), results);
    },
    { track: ["buckets.demo.example.com", "rosters.demo.example.com"] },
  );
  return results;
}

async function measureObjects(cluster: ControlPlane, measure: Measure): Promise<void> {
  const applied = { prints: "Applied" };
  const named = { prints: "bucket-000000" };
  await measure("status -A", applied);
  await measure("status buckets -A -o json", applied);
  await measure("diff buckets -A", { prints: "" });
  await measure("explain buckets -A", applied);
  await measure("history buckets -A", named);
  await measure("wait buckets -A", named);
  await measure("watch buckets -A --summary 1s", { prints: "object" });
  await measure("doctor", { prints: "buckets" });

  const items = await cluster.client.list(BUCKETS);
  writeFileSync(join(cluster.dir, "input.json"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  await measure("status --local -f FILE", applied);
  await measure("explain --local -f FILE", applied);

  // These write, or read one object at a time, so they take the tenth of the objects that is in one namespace.
  const tenth = items.filter(({ metadata }) => metadata.namespace === "team-0");
  const manifests = tenth.map(({ apiVersion, kind, metadata: { name, namespace }, spec }) =>
    JSON.stringify({
      apiVersion,
      kind,
      metadata: { name, namespace },
      spec: { ...(spec as object), tier: "cold" },
    }),
  );
  writeFileSync(join(cluster.dir, "input.json"), manifests.join("\n---\n"));
  await measure("diff --preview -f FILE", { prints: "cold", exitCode: 1 });
  writeFileSync(
    join(cluster.dir, "input.json"),
    [JSON.stringify(OPERATOR_POD), ...manifests].join("\n---\n"),
  );
  await measure("inject -f FILE --track buckets.demo.example.com --image sidecar", {
    prints: "initContainers",
  });
  await measure("trigger buckets --all -n team-0", named);
  await measure("pause buckets --all -n team-0", { prints: "paused" });
  await measure("resume buckets --all -n team-0", { prints: "resumed" });
}

const OPERATOR_POD = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "operator", namespace: "default" },
  spec: {
    template: {
      spec: { serviceAccountName: "operator", containers: [{ name: "manager", image: "operator" }] },
    },
  },
};

/** Every item of a map-type list is edited. */
async function measureList(
  cluster: ControlPlane,
  sidecar: Sidecar,
  count: number,
  measure: Measure,
  results: Results,
): Promise<void> {
  const write = async (role: string): Promise<() => Promise<unknown>> => {
    const members = Array.from({ length: count }, (_, index) => ({ id: `member-${index}`, role }));
    const roster = {
      apiVersion: "demo.example.com/v1",
      kind: "Roster",
      metadata: { name: "all" },
      spec: { members },
    };
    const [stored] = await cluster.apply(roster);
    return async () => stored && sidecar.finish(await sidecar.begin(stored));
  };
  await (await write("reader"))();
  const apply = await write("writer");
  await measure("status roster/all", { prints: "Pending" });
  await measure("diff roster/all", { prints: "writer", exitCode: 1 });
  await measure("diff roster/all -u", { prints: "writer", exitCode: 1 });
  await measure("explain roster/all", { prints: "Pending" });
  results.set("List items: begin and finish", { ms: await timed(apply) });
  await measure("history roster/all -o wide", { prints: "writer" });
  await measure("undo roster/all", { prints: "rolled back" });
}
