import { type Diagnosis, diagnose } from "../../lib/explain/causes/diagnose.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import { searchAmong } from "./search.ts";

/** For objects that were read without their children, as `watch` has them. */
export async function diagnoseInCluster(reader: ClusterReader, rows: Assessed[]): Promise<Diagnosis[]> {
  const { objects, options } = await searchAmong({ reader, rows, items: [], listed: () => false }, {});
  return Promise.all(rows.map((row) => diagnose(row, objects, { ...options, details: true })));
}
