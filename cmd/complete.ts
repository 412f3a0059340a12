import { complete } from "./kubectl/completion.ts";
import { exit, guardProcess } from "./kubectl/exit.ts";
import { createProgram } from "./program.ts";

guardProcess();
complete(createProgram(), process.argv.slice(2))
  .then((lines) => process.stdout.write(`${lines.join("\n")}\n`))
  .finally(exit);
