// The entry of the executable. Under the name kubectl_complete-reconcile, it completes.
import { basename } from "node:path";

declare const Bun: { unsafe: { setJITPolicy(scale: number): void } };

// The executable starts reluctant to compile to machine code. A run gains by that once it has worked this long,
// whatever time it has spent waiting for the server.
const SHORT_RUN_CPU_MS = 150;
const check = setInterval(() => {
  if (process.cpuUsage().user < SHORT_RUN_CPU_MS * 1000) return;
  Bun.unsafe.setJITPolicy(1);
  clearInterval(check);
}, SHORT_RUN_CPU_MS).unref();

if (basename(process.argv0).startsWith("kubectl_complete")) void import("../complete.ts");
else void import("../main.ts");
