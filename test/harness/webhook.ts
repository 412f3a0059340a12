import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { eventually } from "./eventually.ts";

/**
 * A mutating webhook on the updates of a `resource`, such as `widgets/status`, until the test ends. `probe` makes one
 * such update, and is repeated until the webhook is in force. From then on `review` gets the new and the old object. It
 * gives nothing to allow the write, `{patch}` to change it, `{deny}` with a Status to refuse it, or `{warnings}`.
 */
export async function mutatingWebhook(t, cluster, { group, resource, namespace, probe, review }) {
  const cert = readFileSync(cluster.certFile);
  let wasCalled = false;
  let isInForce = false;
  const server = createServer({ cert, key: readFileSync(cluster.keyFile) }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    wasCalled = true;
    const { patch, deny, warnings } = (isInForce && (await review(request.object, request.oldObject))) || {};
    const mutation = patch && { patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
    const response = { uid: request.uid, allowed: !deny, status: deny, warnings, ...mutation };
    outgoing.writeHead(200, { "content-type": "application/json" });
    outgoing.end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => server.close().closeAllConnections());
  await cluster.apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: namespace ?? group },
    webhooks: [
      {
        name: "guard.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
        ...(namespace && {
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        }),
        clientConfig: {
          url: `https://127.0.0.1:${server.address().port}`,
          caBundle: cert.toString("base64"),
        },
        rules: [{ apiGroups: [group], apiVersions: ["*"], operations: ["UPDATE"], resources: [resource] }],
      },
    ],
  });
  await eventually(async () => (await probe()) && wasCalled);
  isInForce = true;
}
