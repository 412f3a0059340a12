import { mutatingWebhook } from "../harness/webhook.ts";

/** Puts a `mutatingWebhook` on the status of the rig's kind. */
export async function statusWebhook(t, { cluster, type, group, create, setStatus, delete: remove }, review) {
  await create({ spec: {} }, "probe");
  const probe = () => setStatus({ at: Date.now() }, "probe");
  await mutatingWebhook(t, cluster, { group, resource: `${type.plural}/status`, probe, review });
  await remove("probe");
}
