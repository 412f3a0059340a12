// The operator's surroundings, in the cluster of one-node-cluster.
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { apply, kubectl, STATE } from "./kubectl.ts";

const { IMAGES } = process.env;

/** The folder that the operator takes for a cloud. It outlives the pods. */
export const CLOUD = join(STATE, "cloud");

export async function prepareSite(): Promise<void> {
  for (const name of ["sidecar", "operator"])
    await execa("ctr", ["images", "import", join(IMAGES, `${name}.tar`)]);
  await kubectl("apply -f examples/bucket/crd.yaml -f examples/bucket/role.yaml");
  await kubectl("create namespace buckets");
  await kubectl("label namespace buckets pod-security.kubernetes.io/enforce=restricted");
  await kubectl("config set-context --current --namespace buckets");

  await kubectl("create serviceaccount manager");
  await kubectl("create rolebinding manager --clusterrole bucket-operator --serviceaccount buckets:manager");
  const stringData = {
    token: await kubectl("create token manager --duration 2h"),
    "ca.crt": readFileSync(join(STATE, "certs/apiserver.crt"), "utf8"),
    namespace: "buckets",
  };
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "manager" }, stringData });

  mkdirSync(CLOUD);
  chmodSync(CLOUD, 0o777);
  const [common, size, accessModes] = [
    { apiVersion: "v1", metadata: { name: "cloud" } },
    { storage: "1Gi" },
    ["ReadWriteMany"],
  ];
  await apply({
    ...common,
    kind: "PersistentVolume",
    spec: { accessModes, capacity: size, hostPath: { path: CLOUD } },
  });
  await apply({
    ...common,
    kind: "PersistentVolumeClaim",
    spec: { accessModes, resources: { requests: size } },
  });
}

/** For a failed test. */
export async function describeSite(): Promise<string> {
  const questions = [
    "get pods,buckets,leases",
    "get events",
    "logs -l app --all-containers --prefix --tail 25",
  ];
  return (await Promise.all(questions.map((words) => kubectl(words).catch(String)))).join("\n\n");
}
