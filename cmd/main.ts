import { exit, guardProcess, reportError } from "./kubectl/exit.ts";

// chalk, and so ink, honours FORCE_COLOR but not NO_COLOR.
if (process.env.NO_COLOR) process.env.FORCE_COLOR = "0";
guardProcess();
// Imported late so that chalk, which reads the environment as it loads, sees the line above.
import("./program.ts")
  .then(({ runProgram }) => runProgram(process.argv.slice(2)))
  .catch(reportError)
  .finally(exit);
