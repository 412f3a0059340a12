// The line of a log that says why.

import test from "ava";
import { logTail, tellingLine } from "../../../../lib/explain/causes/log-line.ts";
import { CRASHING, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

for (const [language, log, line] of [
  [
    "Go",
    "starting\npanic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:9 +0x2c\nexit status 2",
    "panic: assignment to entry in nil map",
  ],
  [
    "Python",
    "Traceback (most recent call last):\n  File \"app.py\", line 1\n    url = os.environ['URL']\nKeyError: 'URL'",
    "KeyError: 'URL'",
  ],
  [
    "Java",
    "ERROR Application run failed\nCaused by: a.B: cannot open\n\tat a.B(B.java:1)\nCaused by: java.net.UnknownHostException: db\n\t... 9 more",
    "Caused by: java.net.UnknownHostException: db",
  ],
  [
    "Node",
    "Error: listen EADDRINUSE: address already in use :::80\n    at Server.listen (node:net:1)\n  code: 'EADDRINUSE',\n}\n\nNode.js v22.1.0",
    "Error: listen EADDRINUSE: address already in use :::80",
  ],
  [
    "JSON",
    '{"level":"warn","msg":"retry: connection refused"}\n{"level":"error","msg":"setup","error":"no disk"}\n{"level":"info","msg":"bye"}',
    "ERROR setup: no disk",
  ],
  ["colours", "\u001b[31mFATAL\u001b[0m no licence\r\nshutting down\r\n", "FATAL no licence"],
  ["plain words", "starting\nwaiting for db:5432\n", "waiting for db:5432"],
]) {
  test(`the telling line is found in a log with ${language}`, (t) => t.is(tellingLine(logTail(log)), line));
}

test("a saved pod that was trimmed of its node still has its log read", async (t) => {
  const objects = workload("web", { state: CRASHING, spec: { nodeName: undefined } });
  const [{ log }] = await incidentsAmong(objects, { logs: { get: () => "FATAL: no database" } });
  t.is(log, "FATAL: no database");
});
