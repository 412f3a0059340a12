// One insertion in the middle of a list, with items that are told apart by name and by content.
import { diff } from "../../lib/diff/diff.ts";
import type { Json } from "../../lib/json/json.ts";
import { type Figure, medians, ratio } from "./measure.ts";

const ITEMS: Record<string, (id: string) => Json> = {
  named: (id) => ({ name: `user-${id}`, role: "reader" }),
  unnamed: (id) => ({ host: `host-${id}`, port: 443 }),
};

export async function benchDiff(): Promise<Figure[]> {
  const figures = [];
  for (const [kind, item] of Object.entries(ITEMS)) {
    const [large = 0, small = 0] = await medians(200, [insertion(item, 10_000), insertion(item, 1_000)]);
    figures.push(ratio(`Diff of 10,000 ${kind} items, over 1,000`, large, small));
  }
  return figures;
}

function insertion(item: (id: string) => Json, length: number): () => void {
  const list = (): Json[] => Array.from({ length }, (_, index) => item(String(index)));
  const [before, after] = [{ items: list() }, { items: list().toSpliced(length / 2, 0, item("new")) }];
  return () => {
    if (diff(before, after).length !== 1) throw new Error("the diff is not one change");
  };
}
