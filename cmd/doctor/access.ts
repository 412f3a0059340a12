// Asks the API server who may do what, by access reviews, which it does not store.
import pLimit from "p-limit";
import type { PolicyRule } from "../../lib/api/rights.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { field } from "../../lib/json/json.ts";
import { joinApiVersion } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { collectionPath, resourceName } from "../../lib/kube/resource.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";
import { listed } from "../../lib/text/words.ts";
import { isForbidden } from "../cluster/operators.ts";

/** A review's `resourceAttributes`. Without a namespace it is about all of them. */
type Right = {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  name?: string;
  namespace?: string;
};

type Account = { namespace: string; name: string };

/** `unasked` are those that the caller may not ask about. */
type Review = { denied: Right[]; unasked: Right[] };

const limit = pLimit(8);

export function rightsIn(rules: PolicyRule[], namespace?: string): Right[] {
  return rules.flatMap(({ apiGroups: [group = ""], resources: [path = ""], verbs, resourceNames }) => {
    const [resource = "", subresource] = path.split("/");
    return verbs.map((verb) => ({ verb, group, resource, subresource, name: resourceNames?.[0], namespace }));
  });
}

/** Reviews the rights of a ServiceAccount, or of the user if none is given. */
export async function review(client: KubeClient, rights: Right[], account?: Account): Promise<Review> {
  const answers = await limit.map(rights, (right) => isAllowed(client, right, account));
  return {
    denied: rights.filter((_, index) => answers[index] === false),
    unasked: rights.filter((_, index) => answers[index] === undefined),
  };
}

async function isAllowed(client: KubeClient, right: Right, account?: Account): Promise<boolean | undefined> {
  // A namespace's administrator may create a LocalSubjectAccessReview, but no SubjectAccessReview.
  const namespace = account && right.namespace;
  const kind = `${account ? (namespace ? "Local" : "") : "Self"}SubjectAccessReview`;
  const type = assumedType("authorization.k8s.io/v1", kind, Boolean(namespace));
  const who = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ["system:serviceaccounts", `system:serviceaccounts:${account.namespace}`, "system:authenticated"],
  };
  const body = { apiVersion: joinApiVersion(type), kind, spec: { ...who, resourceAttributes: right } };
  try {
    const answer = await client.request({ method: "POST", path: collectionPath(type, namespace), body });
    return field(answer, "status", "allowed") === true;
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** `get or list buckets.demo.example.com in prod; patch …` */
export function describeRights(rights: Right[]): string {
  const verbs = new Map<string, string[]>();
  for (const { verb, group, resource, subresource, namespace } of rights) {
    const what = [resourceName({ plural: resource, group }), subresource].filter(Boolean).join("/");
    const where = `${what} ${namespace ? `in ${namespace}` : "cluster-wide"}`;
    getOrCreate(verbs, where, () => []).push(verb);
  }
  return [...verbs].map(([where, all]) => `${listed(all, 9).replace(" and ", " or ")} ${where}`).join("; ");
}
