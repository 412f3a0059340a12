// An edit to a field that no step names runs every step that may be repeated, and never one that may not.
import { RECORD_TYPE } from "../../lib/api/names.ts";
import type { Schema } from "../../lib/diff/schema.ts";
import { isIntent } from "../../lib/diff/view.ts";
import { field, isObject, type Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { covers, formatPath, overlaps, type Path, parsePath } from "../../lib/json/path.ts";
import { fetchResolvedSchema } from "../../lib/kube/discovery/openapi.ts";
import { decodeState } from "../../lib/record/codec.ts";
import type { Declaration } from "../../lib/record/steps.ts";
import { infer } from "../../lib/status/profiles/inference.ts";
import { listed } from "../../lib/text/words.ts";
import { recordTarget } from "../cluster/records.ts";
import type { KindCase } from "./kind-case.ts";
import { type CheckResult, ok, warning } from "./result.ts";

/** An operator sends much the same steps for every object. */
const RECORDS_READ = 50;

export async function unnamedFields(examined: KindCase): Promise<CheckResult[]> {
  const { client, type, tracked, sample } = examined;
  const declarations = await declarationsOf(examined);
  if (!tracked || declarations.length === 0) return [];
  const { include, ignore } = tracked.rules.view;
  const paths = declarations.flatMap(({ steps, ignore }) => [...steps.flatMap(({ on }) => on), ...ignore]);
  const named = [...new Set([...paths, ...ignore])].map(parsePath);
  const [schema, { objects }] = await Promise.all([fetchResolvedSchema(client, type), sample()]);
  const included = include.map(parsePath);
  const unnamed = unnamedWithin([], schema, objects as Json[], named)
    .filter((path) => included.length === 0 || included.some((each) => overlaps(each, path)))
    .map(formatPath);
  if (unnamed.length === 0) return [ok("a step names every field, or it is ignored")];
  return [
    warning(
      `no step names ${listed(unnamed, 30)}, so an edit there runs every step except those that never resync`,
      "add each field to the step that depends on it, or to the fields that the operator ignores",
    ),
  ];
}

async function declarationsOf({ client, type, lease, tracked }: KindCase): Promise<Declaration[]> {
  if (!tracked || lease?.lastCallAt === undefined) return [];
  const { namespace, selector } = recordTarget({ operator: lease, kind: tracked, infer }, { type });
  for await (const { items } of client.pages(RECORD_TYPE, {
    namespace,
    labelSelector: selector,
    limit: RECORDS_READ,
  }))
    return items.flatMap(declaredIn);
  return [];
}

function declaredIn(record: KubeObject): Declaration[] {
  try {
    const { declared } = decodeState(record);
    return declared ? [declared] : [];
  } catch {
    // `status` reports a record that cannot be read.
    return [];
  }
}

/** The fields are those that the schema declares, and under an open schema those that `values` have. */
function unnamedWithin(path: Path, schema: Schema | undefined, values: Json[], named: Path[]): Path[] {
  if (named.some((each) => covers(each, path))) return [];
  const isPartlyNamed = named.some((each) => each.length > path.length && covers(path, each));
  if (path.length > 0 && !isPartlyNamed) return [path];
  if (schema?.items || values.some(Array.isArray)) {
    const items = values.flatMap((value) => (Array.isArray(value) ? value : []));
    return unnamedWithin([...path, { any: true }], schema?.items, items, named);
  }
  // The keys of a map are its users' data, and may be credentials.
  if (schema?.additionalProperties && !schema.properties) {
    const ofValues = schema.additionalProperties === true ? undefined : schema.additionalProperties;
    return unnamedWithin([...path, { any: true }], ofValues, [], named);
  }
  const keys = new Set(
    [schema?.properties, ...values].flatMap((each) =>
      isObject(each as Json) ? Object.keys(each ?? {}) : [],
    ),
  );
  return [...keys]
    .filter((key) => path.length > 0 || isIntent(key))
    .sort()
    .flatMap((key) =>
      unnamedWithin(
        [...path, key],
        schema?.properties?.[key],
        values.map((value) => field(value, key) ?? null),
        named,
      ),
    );
}
