import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { eventually } from "../harness/eventually.ts";

/**
 * Puts a mutating webhook on the status of the rig's kind. `review` gets the object, and returns nothing to allow
 * the write, `{patch}` to change it, or `{deny}` with the Status to refuse it with.
 */
export async function statusWebhook(t, { cluster, type, group, create, setStatus, delete: remove }, review) {
  const cert = readFileSync(cluster.certFile);
  let probed = false;
  const server = createServer({ cert, key: readFileSync(cluster.keyFile) }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    probed = true;
    const { patch, deny } = (request.name !== "probe" && (await review(request.object))) || {};
    const mutation = patch && { patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
    const response = { uid: request.uid, allowed: !deny, status: deny, ...mutation };
    outgoing.writeHead(200, { "content-type": "application/json" });
    outgoing.end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => server.close().closeAllConnections());
  await cluster.apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: group },
    webhooks: [
      {
        name: group,
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
        clientConfig: {
          url: `https://127.0.0.1:${server.address().port}`,
          caBundle: cert.toString("base64"),
        },
        rules: [
          {
            apiGroups: [group],
            apiVersions: ["*"],
            operations: ["UPDATE"],
            resources: [`${type.plural}/status`],
          },
        ],
      },
    ],
  });
  await create({ spec: {} }, "probe");
  await eventually(async () => (await setStatus({ at: Date.now() }, "probe")) && probed);
  await remove("probe");
}
