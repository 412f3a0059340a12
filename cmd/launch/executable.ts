// The entry of the executable. Under the name kubectl_complete-reconcile, it completes.
import { basename } from "node:path";

if (basename(process.argv0).startsWith("kubectl_complete")) void import("../complete.ts");
else void import("../main.ts");
