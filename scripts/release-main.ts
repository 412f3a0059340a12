// The single executable is both programs. Run through a link named kubectl_complete-reconcile, it completes.
import { basename } from "node:path";

if (basename(process.argv0).startsWith("kubectl_complete")) void import("../cmd/complete.ts");
else void import("../cmd/main.ts");
