// npx tsx --test bucket.test.ts
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Fake } from "kubectl-reconcile";
import { bucketSteps } from "./bucket.ts";
import { Cloud } from "./cloud.ts";

const folder = mkdtempSync(join(tmpdir(), "cloud-"));
const cloud = new Cloud(folder);
const noCluster = { secretOf: (): undefined => undefined, gateway: (): void => {} };
after(() => rmSync(folder, { recursive: true }));

test("a rename removes the old bucket", async () => {
  await cloud.create("old", "prod/photos");
  const fake = new Fake().plan({ earlier: [{ spec: { name: "old" } }] });
  const steps = bucketSteps(cloud, noCluster, { fake });

  await steps.run({ metadata: { namespace: "prod", name: "photos" }, spec: { name: "new" } });

  assert.equal(await cloud.ownerOf("old"), undefined);
  assert.equal(await cloud.ownerOf("new"), "prod/photos");
  assert.equal(fake.reports.at(-1)?.outcome, "succeeded");
});
