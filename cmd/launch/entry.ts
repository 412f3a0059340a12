// The top of the script, which is both programs.
import type { Program } from "./script.ts";

declare const program: Program;

if (program === "complete") void import("../complete.ts");
else void import("../main.ts");
