import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Example } from "./example.ts";
import { BUCKETS, bucketFile, inRepo } from "./rig.ts";

const USERS = {
  good: { name: "ann" },
  other: { name: "bob", role: "writer" },
  failing: { name: "nobody" },
  terminal: { name: "ann", role: "emperor" },
};

/** A Bucket operator with steps, in whatever language. Its cloud logs one call for each run of a step. */
export function bucketExample(command: Example["command"]): Example {
  return {
    type: BUCKETS,
    crd: bucketFile("crd.yaml"),
    role: bucketFile("role.yaml"),
    command,
    withoutSidecar: ["--allow-no-sidecar"],
    steps: { seed: "seed", roles: "access", password: "password", child: "gateway" },
    spec: (name, passwordSecret, grant) => ({ name, passwordSecret, users: [USERS[grant]] }),
    newField: { name: "seedObjects", default: 3 },
    resources: (rig) => rig.buckets(),
    runs: (rig, step, bucket) =>
      rig
        .read(".calls")
        .split("\n")
        .filter((line) => line === `${step} ${bucket}`).length,
    setBroken(rig, bucket, isBroken) {
      rmSync(join(rig.cloud, bucket, "access"), { recursive: true, force: true });
      if (isBroken) mkdirSync(join(rig.cloud, bucket, "access"));
    },
    destroy: (rig, bucket) => rmSync(join(rig.cloud, bucket), { recursive: true }),
  };
}

/** `program` is what Node runs. */
export function typescriptExample(
  program = ["--import=tsx", inRepo("examples/bucket/operator.ts")],
): Example {
  return bucketExample((namespace, cloud) => [
    process.execPath,
    ...program,
    "--cloud",
    cloud,
    "--namespace",
    namespace,
  ]);
}
