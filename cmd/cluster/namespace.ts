import { isStatus } from "../../lib/kube/errors.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";
import type { Session } from "../kubectl/session.ts";

/** A list in a namespace that does not exist is empty, so a mistyped name would pass for one with nothing wrong. */
export async function requireNamespace(session: Session): Promise<void> {
  const [client, name] = await Promise.all([session.client(), session.namespace()]);
  const exists = await client.get(assumedType("v1", "Namespace", false), { name }).then(Boolean, (error) => {
    // A tenant may have no right to read the namespace itself.
    if (isStatus(error, 403)) return true;
    throw error;
  });
  if (!exists) throw new Error(`namespace "${name}" not found; \`kubectl get namespaces\` lists them`);
}
