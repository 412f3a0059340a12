import { eventually } from "../../harness/eventually.ts";
import { deployment, IMAGE, inject, objectsOf } from "../inject/fixtures.ts";

/** `doctor -o json` for a rig's operator. `of` gives the first result of a check. */
export async function doctor(r, args = [`--operator=${r.operator}/${r.operator}`]) {
  const { stdout, stderr, exitCode } = await r.cluster.kubectl(
    ["reconcile", "doctor", "-o", "json", ...args],
    {
      reject: false,
    },
  );
  if (exitCode > 1) throw new Error(stderr);
  const { items } = JSON.parse(stdout);
  return { exitCode, items, of: (name) => items.find(({ check }) => check === name) };
}

/** The Lease follows the sidecar by a moment. */
export function doctorOnce(r, check, result, args) {
  return eventually(async () => {
    const report = await doctor(r, args);
    if (report.of(check)?.result === result) return report;
    throw new Error(JSON.stringify(report.items, null, 1));
  });
}

/** The Deployment that the rig's sidecar would run in, without the rights that `inject` adds. */
export async function addWorkload(r) {
  const bare = deployment({ name: r.operator, namespace: r.operator });
  const { stdout } = await inject(JSON.stringify(bare), [...IMAGE, "--track", r.resource]);
  await r.cluster.apply([
    { apiVersion: "v1", kind: "Namespace", metadata: { name: r.operator } },
    objectsOf(stdout)[0],
  ]);
  return stdout;
}
