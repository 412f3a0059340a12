import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { ARGS, inject, objectsOf, podIn, sidecarIn } from "../cmd/inject/fixtures.ts";
import { dryRun, restrictedCluster } from "../cmd/inject/restricted.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { corpus } from "./corpus.ts";

const CORPUS = corpus("deployments");
const FILES = readdirSync(CORPUS).filter((name) => name.endsWith(".yaml"));
const read = (name: string): string => readFileSync(join(CORPUS, name), "utf8");

let cluster: ControlPlane;
test.before(async () => {
  cluster = await restrictedCluster(["ops", "system", "cert-manager"]);
});
test.after.always(() => cluster?.stop());

test("the corpus has its four Deployments", (t) => {
  t.is(FILES.length, 4);
});

for (const name of FILES) {
  test.serial(
    `${name} passes a strict server dry run after inject, which repeats and undoes exactly`,
    async (t) => {
      const namespace = /^ {2}namespace:/m.test(read(name)) ? [] : ["-n", "ops"];
      for (const args of [ARGS, [...ARGS, "--socket", "--watch-namespace=ops"]]) {
        const { stdout, stderr } = await inject(read(name), [...args, ...namespace]);
        t.is(sidecarIn(stdout).name, "reconcile-sidecar", stderr);
        t.not(podIn(stdout).serviceAccountName ?? "default", "default");
        t.is((await dryRun(cluster, stdout)).stdout.split("\n").length, objectsOf(stdout).length);
        t.is((await inject(stdout, args)).stdout, stdout);
        t.is((await inject(stdout, ["--remove"])).stdout, read(name));
      }
    },
  );
}
