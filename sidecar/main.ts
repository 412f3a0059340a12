#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { readConfig } from "./config.ts";
import { requireSqlite } from "./store/addon.ts";

// The live heap is small, but V8 sizes its spaces for the machine. Set here, they hold however Node is started.
setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=15");

const stopping = new AbortController();
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());

try {
  const config = await readConfig(process.argv);
  await requireSqlite();
  const { runSidecar } = await import("./sidecar.ts");
  await runSidecar(config, stopping.signal);
} catch (error) {
  // Only a mistake in the flags, the rules, the kubeconfig or the install ends up here. The cluster's faults are retried.
  process.stderr.write(`reconcile-sidecar: ${(error as Error).message}\n`);
  process.exit(2);
}
