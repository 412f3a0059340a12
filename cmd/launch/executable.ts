// The entry of the executable. Under the name kubectl_complete-reconcile, it completes.
import { basename } from "node:path";

declare const Bun: { unsafe: { setJITPolicy(scale: number): void } };

// The executable starts reluctant to compile to machine code. A run that lasts this long gains by it.
const SHORT_RUN_MS = 120;
setTimeout(() => Bun.unsafe.setJITPolicy(1), SHORT_RUN_MS).unref();

if (basename(process.argv0).startsWith("kubectl_complete")) void import("../complete.ts");
else void import("../main.ts");
