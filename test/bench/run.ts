// `npm run bench [-- [--tiny] [--only REGEX] [--profile DIR] [--sidecar COMMAND] GROUP...]`. docs/contributing/benchmarks.md gives the method.
import { cpus } from "node:os";
import { benchBig } from "./big.ts";
import { benchDiff } from "./diff.ts";
import { benchEdits } from "./edits.ts";
import { benchGrowth } from "./growth.ts";
import { benchOnCall } from "./on-call.ts";
import { benchQueries } from "./queries.ts";
import { benchReleases } from "./releases.ts";
import { benchSaved } from "./saved.ts";
import { benchScale } from "./scale.ts";
import { GROUP_NAMES as wanted } from "./sizes.ts";
import { benchTurns } from "./turns.ts";

const GROUPS = {
  diff: benchDiff,
  queries: benchQueries,
  "on-call": benchOnCall,
  big: benchBig,
  growth: benchGrowth,
  edits: benchEdits,
  scale: benchScale,
  releases: benchReleases,
  turns: benchTurns,
  saved: benchSaved,
};

const unknown = wanted.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) throw new Error(`there is no group "${unknown}"; choose from ${Object.keys(GROUPS).join(", ")}`);

// Node parses these certificates at every start, which is no cost of ours.
delete process.env.NODE_EXTRA_CA_CERTS;
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const [group, bench] of Object.entries(GROUPS)) {
  if (wanted.length > 0 && !wanted.includes(group)) continue;
  const start = performance.now();
  try {
    const figures = await bench();
    console.log(`\n${group}, in ${Math.round((performance.now() - start) / 1000)} s`);
    for (const { name, value, from } of figures) {
      console.log(`${name.padEnd(72)} ${String(Number(value.toPrecision(3))).padStart(6)}   ${from}`);
    }
  } catch (error) {
    // The other groups' minutes of work still count.
    console.error(`\n${group} failed:`, error);
    process.exitCode = 1;
  }
}
