import test from "ava";
import { SavedLogs } from "../../../../lib/kube/saved/logs.ts";
import { CRASHING, event, make, ownedBy, workload } from "./objects.ts";
import { explainAmong, RECORDED_AT } from "./recorded.ts";

const PASSWORD = "tr0ub4dor-and-3";
const container = { env: [{ name: "DB_PASSWORD", value: PASSWORD }] };
const shown = ({ verdict, findings, causes, next }) => JSON.stringify([verdict, findings, causes, next]);

for (const [health, state] of Object.entries({ healthy: {}, failing: CRASHING })) {
  test(`an owner's Event does not give away the password of its ${health} child`, async (t) => {
    const owner = make("db.example.com/v1 Database", "db", { status: { phase: "Ready" } });
    const children = workload("db", { container, state, metadata: ownedBy(owner) });
    const objects = [owner, ...children, event(owner, "Refused", `cannot log in with ${PASSWORD}`)];
    const text = shown(await explainAmong(objects, "Database/db"));
    t.regex(text, /cannot log in with \(hidden\)/);
    t.false(text.includes(PASSWORD));
  });
}

test("a warning does not give away a credential of a kind without a spec", async (t) => {
  const config = make("v1 ConfigMap", "cfg", { data: { apiKey: "hunter2" } });
  const { linesOf } = await explainAmong([config, event(config, "Refused", "bad hunter2")], "ConfigMap/cfg");
  t.deepEqual(linesOf("warningEvents"), ["Refused: bad (hidden) (9 times, last 1s ago)"]);
});

for (const line of [
  `FATAL: cannot log in with ${PASSWORD}`,
  `{"level":"fatal","msg":"cannot log in with ${PASSWORD}"}`,
  "FATAL: cannot log in to postgres://app:s3cr3t-from-a-Secret@db/shop",
]) {
  test(`a log does not give away a password in: ${line}`, async (t) => {
    const objects = workload("web", { container, state: CRASHING });
    const logs = new SavedLogs();
    logs.add({ namespace: "shop", pod: objects[2].metadata.name, container: "app" }, `${line}\n`);
    const explained = await explainAmong(objects, "Deployment/web", RECORDED_AT, logs);
    t.regex(explained.causes.at(-1).log, /cannot log in.*\(hidden\)/);
    t.notRegex(shown(explained), /tr0ub4dor|s3cr3t/);
  });
}
