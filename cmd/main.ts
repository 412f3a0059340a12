import { dropColourIfAsked, exit, guardProcess, reportError } from "./kubectl/exit.ts";

dropColourIfAsked();
guardProcess();
// Imported late so that chalk, which reads the environment as it loads, sees the line above.
import("./program.ts")
  .then(({ runProgram }) => runProgram(process.argv.slice(2)))
  .catch(reportError)
  .finally(exit);
