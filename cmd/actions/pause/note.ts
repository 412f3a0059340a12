import { field } from "../../../lib/json/json.ts";
import type { KubeClient } from "../../../lib/kube/client.ts";
import type { PauseNote } from "../../../lib/status/pause-note.ts";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { ignoreOneRead } from "../../cluster/operators.ts";
import { serverNow } from "../../kubectl/clock.ts";

const REVIEW = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview", metadata: {} };
const REVIEW_TYPE = assumedType(REVIEW.apiVersion, REVIEW.kind, false);

/** Has the user as the API server names them. It has none if the server does not say, as before Kubernetes 1.28. */
export async function newPauseNote(client: KubeClient, reason?: string): Promise<PauseNote> {
  const review = await client.create(REVIEW_TYPE, REVIEW).catch(ignoreOneRead);
  const user = field(review, "status", "userInfo", "username") as string | undefined;
  return { user, time: new Date(serverNow()).toISOString(), reason };
}
