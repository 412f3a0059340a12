// The cluster has no network, so the images are built before it starts.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { kubeAssets } from "../harness/assets.ts";

// Set IMAGES to the output of an earlier test/pod/build-images to skip the build.
const images = process.env.IMAGES ?? (await mkdtemp(join(tmpdir(), "images-")));
const env = { IMAGES: images, KUBEBUILDER_ASSETS: await kubeAssets(), SUITE: "pod" };
const run = execa({ env, stdio: "inherit", preferLocal: true });
try {
  if (!process.env.IMAGES) await run`test/pod/build-images ${images}`;
  await run`test/pod/one-node-cluster ava --timeout 10m ${process.argv.slice(2)}`;
} catch (error) {
  console.error(error.shortMessage);
  process.exitCode = 1;
} finally {
  if (!process.env.IMAGES) await rm(images, { recursive: true, force: true });
}
