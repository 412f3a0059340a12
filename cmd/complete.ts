import { complete } from "./kubectl/completion.ts";
import { exit, guardProcess } from "./kubectl/exit.ts";
import { writeOut } from "./output/streams.ts";
import { createProgram } from "./program.ts";

guardProcess();
complete(createProgram(), process.argv.slice(2))
  .then((lines) => writeOut(`${lines.join("\n")}\n`))
  .finally(exit);
