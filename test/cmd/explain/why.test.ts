import test from "ava";
import { statusLines } from "../../../cmd/status/print.ts";
import { assess } from "../../../lib/status/assess.ts";
import { workload } from "../../lib/explain/causes/objects.ts";
import { RECORDED_AT as now } from "../../lib/explain/causes/recorded.ts";

const [object] = workload("productcatalogservice");
const cause = `pod/catalog-5d8f-x7k2p: ${"failed to do request: ".repeat(30)}no such host`;

for (const width of [80, 120, 200]) {
  test(`at ${width} columns WHY keeps the name of the cause and the end of its error`, (t) => {
    const lines = statusLines([{ ...assess({ object }, now), cause }], { now, width, kinds: true });
    t.true(lines.every((line) => line.length <= width));
    t.regex(
      lines.join("\n"),
      /^deployment\/productcatalogservice .*\spod\/catalog-5d8f-x7k2p: .*no\s+such\s+host$/ms,
    );
  });
}
