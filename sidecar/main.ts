#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { readConfig } from "./config.ts";
import { runSidecar } from "./sidecar.ts";

// The live heap is small, but V8 sizes its spaces for the machine. Set here, they hold however Node is started.
setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=50");

const stopping = new AbortController();
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());

try {
  await runSidecar(await readConfig(process.argv), stopping.signal);
} catch (error) {
  // Only a mistake in the flags, the rules or the kubeconfig ends up here. The cluster's faults are retried.
  process.stderr.write(`reconcile-sidecar: ${(error as Error).message}\n`);
  process.exit(2);
}
