import { field } from "../../lib/json/json.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";
import { ignoreOneRead } from "../cluster/operators.ts";

const REVIEW = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview", metadata: {} };
const REVIEW_TYPE = assumedType(REVIEW.apiVersion, REVIEW.kind, false);

/** The user as the API server names them. Undefined if it does not say, as before Kubernetes 1.28. */
export async function userName(client: KubeClient): Promise<string | undefined> {
  const review = await client.create(REVIEW_TYPE, REVIEW).catch(ignoreOneRead);
  return field(review, "status", "userInfo", "username") as string | undefined;
}
