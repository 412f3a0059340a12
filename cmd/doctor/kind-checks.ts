import { tracksKey } from "../../lib/diff/view.ts";
import { field, type JsonObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { parsePath } from "../../lib/json/path.ts";
import { omit } from "../../lib/json/select.ts";
import type { KindRules } from "../../lib/rules/rules.ts";
import { inferrer } from "../../lib/status/profiles/inference.ts";
import { hasStatus } from "../../lib/status/signals.ts";
import { counted, objectName } from "../../lib/text/words.ts";
import { describeRights, review, rightsIn } from "./access.ts";
import { ADD_SIDECAR } from "./cluster-checks.ts";
import type { KindCase } from "./kind-case.ts";
import { type Check, type CheckResult, failed, ok, skipped, warning } from "./result.ts";
import { erasedStamps, stampPlace, stampWrite } from "./stamp-checks.ts";
import { unnamedFields } from "./step-checks.ts";

export const KIND_CHECKS: Record<string, Check<KindCase>> = {
  tracking,
  "your-rights": userRights,
  "stamp-place": stampPlace,
  "stamp-write": stampWrite,
  "stamp-erased": erasedStamps,
  inference,
  rules,
  steps: unnamedFields,
};

async function tracking({ lease, blind, sample }: KindCase): Promise<CheckResult[]> {
  if (!lease && blind) return [skipped(`a sidecar may track it: ${blind}`)];
  if (!lease) return [warning("no sidecar is known to track it", ADD_SIDECAR)];
  const { selector, watchNamespaces } = lease;
  const { objects, complete } = await sample();
  if (objects.length === 0 && complete && (selector || watchNamespaces.length > 0)) {
    const where = [
      selector && `labelled ${selector}`,
      watchNamespaces.length && `in ${watchNamespaces.join(", ")}`,
    ];
    const message = `there is no object ${where.filter(Boolean).join(" ")}`;
    return [warning(message, "if there should be, correct the sidecar's --selector or --watch-namespace")];
  }
  return [ok(`the sidecar watches ${complete ? "" : "at least "}${counted(objects.length, "object")}`)];
}

async function userRights({ client, type, sample }: KindCase): Promise<CheckResult[]> {
  const { scopes } = await sample().catch(() => ({
    scopes: [type.namespaced ? client.namespace : undefined],
  }));
  const rule = {
    apiGroups: [type.group],
    resources: [type.plural],
    verbs: ["get", "list", "watch", "patch"],
  };
  const rights = scopes.flatMap((scope) => rightsIn([rule], scope));
  const { denied, unasked } = await review(client, rights);
  if (unasked.length > 0) return [skipped("you may not ask about your own rights")];
  if (denied.length === 0) {
    return [ok(`you may read and trigger its objects${scopes[0] ? ` in ${scopes.join(", ")}` : ""}`)];
  }
  const needs = denied.every(({ verb }) => verb === "patch")
    ? "only the commands that write need"
    : "the plugin needs";
  return [
    warning(`you may not ${describeRights(denied)}, which ${needs}`, "ask a cluster administrator for that"),
  ];
}

async function inference({ lease, tracked, sample }: KindCase): Promise<CheckResult[]> {
  if (lease?.lastCallAt !== undefined) return [ok("the operator calls its sidecar, so it needs none")];
  const infer = await inferrer(tracked?.rules);
  const { objects } = await sample();
  // A status that counts only until the first edit does not show that inference works.
  const judged = objects.map((object) => {
    const found = infer(object);
    const isUndated = found.code === "NeverEdited" || found.code === "Undated";
    return {
      object,
      ...found,
      untilEdited: isUndated && found.verdict === "applied",
      ...(isUndated && { verdict: "unknown", why: "its status names no generation" }),
    };
  });
  const applied = judged.filter(({ verdict }) => verdict === "applied");
  if (applied[0]) {
    const undated = judged.filter(({ untilEdited }) => untilEdited).length;
    const note = undated > 0 ? `, ${undated} of them only until the first edit` : "";
    return [
      ok(
        `by ${applied[0].rule}, the status shows ${applied.length + undated} of ${counted(objects.length, "object")} applied${note}`,
      ),
    ];
  }
  const undecided = judged.find(({ verdict }) => verdict !== "unknown");
  if (undecided) {
    const message = `by ${undecided.rule}, no object is applied just now, so nothing shows that inference works`;
    return [
      warning(
        message,
        "kubectl reconcile status says why; if the operator is in fact done, correct or set appliedWhen in the rules",
      ),
    ];
  }
  const example = judged.find(({ object }) => hasStatus(object)) ?? judged[0];
  if (!example) return [skipped("there is no object to try it on")];
  // With no status anywhere, the operator may just not have run yet.
  const verdict = tracked && hasStatus(example.object) ? failed : warning;
  return [
    verdict(
      `nothing tells when a spec is applied. For ${objectName(example.object)}, ${example.why}`,
      "have the operator call the sidecar, or set observedGeneration and a Ready condition; or write appliedWhen in the rules",
    ),
  ];
}

/** The sidecar itself refuses a path that the schema rules out. Under an open schema, a slip just matches nothing. */
async function rules({ tracked, sample }: KindCase): Promise<CheckResult[]> {
  const all = tracked ? matchersOf(tracked.rules) : [];
  if (all.length === 0) return [];
  const { objects, complete } = await sample();
  if (objects.length === 0) return [skipped("there is no object to try them on")];
  const among = `${counted(objects.length, "object")}${complete ? "" : " that doctor read"}`;
  const idle = all.filter(({ matches }) => !objects.some(matches));
  if (idle.length === 0) return [ok(`each rule matches something in the ${among}`)];
  const message = `these rules match nothing in the ${among}: ${idle.map(({ rule }) => rule).join(", ")}`;
  return [warning(message, "check their spelling; a rule for a field that no object sets yet does no harm")];
}

type Matcher = { rule: string; matches: (object: KubeObject) => boolean };

function matchersOf({ view, groups }: KindRules): Matcher[] {
  const { annotations, labels, ...paths } = view;
  const lists = [
    ...Object.entries(paths),
    ...Object.entries(groups).map(([name, list]) => [`groups.${name}`, list] as const),
  ];
  return [
    ...lists.flatMap(([name, list]) =>
      list.map((path): Matcher => ({ rule: `${name} ${path}`, matches: (object) => hasPath(object, path) })),
    ),
    ...Object.entries({ annotations, labels }).flatMap(([name, patterns]) =>
      patterns.map(
        (pattern): Matcher => ({
          rule: `${name} ${pattern}`,
          matches: ({ metadata }) =>
            Object.keys(field(metadata, name) ?? {}).some((key) => tracksKey([pattern], key)),
        }),
      ),
    ),
  ];
}

function hasPath(object: KubeObject, path: string): boolean {
  let found = false;
  omit(object as JsonObject, [parsePath(path)], () => {
    found = true;
  });
  return found;
}
