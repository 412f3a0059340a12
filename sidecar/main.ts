#!/usr/bin/env node
import { readConfig } from "./config.ts";
import { runSidecar } from "./sidecar.ts";

const stopping = new AbortController();
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());

try {
  await runSidecar(await readConfig(process.argv), stopping.signal);
} catch (error) {
  // Only a mistake in the flags, the rules or the kubeconfig ends up here. The cluster's faults are retried.
  process.stderr.write(`reconcile-sidecar: ${(error as Error).message}\n`);
  process.exit(2);
}
