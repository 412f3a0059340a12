// `npm run bench [-- GROUP...]`. docs/performance.md gives the method.
import { cpus } from "node:os";
import { benchDiff } from "./diff.ts";
import { benchEdits } from "./edits.ts";
import { benchQueries } from "./queries.ts";
import { benchScale } from "./scale.ts";

const GROUPS = { diff: benchDiff, queries: benchQueries, edits: benchEdits, scale: benchScale };

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) throw new Error(`there is no group "${unknown}"; choose from ${Object.keys(GROUPS).join(", ")}`);

// Node parses these certificates at every start, which is no cost of ours.
delete process.env.NODE_EXTRA_CA_CERTS;
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const [group, bench] of Object.entries(GROUPS)) {
  if (wanted.length > 0 && !wanted.includes(group)) continue;
  for (const { name, value, from } of await bench()) {
    console.log(`${name.padEnd(54)} ${String(Number(value.toPrecision(3))).padStart(6)}   ${from}`);
  }
}
