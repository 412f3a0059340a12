// Past each limit the answer is a clear refusal, and the sidecar goes on within its memory.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import test from "ava";
import pLimit from "p-limit";
import { eventually } from "../harness/eventually.ts";
import { rigs } from "../sidecar/rig.ts";
import { peakOf } from "./memory.ts";

const startRig = rigs(test);
const MIB = 1024 * 1024;
const JSON_TYPE = { "content-type": "application/json" };

/** The heap's cap ends a sidecar that needs more. Buffers are outside it, so the process's peak is checked too. */
const CAPPED = { sidecar: { env: { NODE_OPTIONS: "--max-old-space-size=64" } } };

async function rig(t) {
  const r = await startRig(t, CAPPED);
  const object = await r.set({ name: "a" });
  const peak = () => peakOf(r.sidecar.pid);
  const before = peak();
  const port = Number(r.sidecar.address.split(":")[1]);
  return Object.assign(r, {
    object,
    open(options) {
      const sent = request({
        host: "127.0.0.1",
        port,
        method: "POST",
        path: "/v1/begin",
        headers: JSON_TYPE,
        agent: false,
        ...options,
      });
      t.teardown(() => sent.destroy());
      return sent.on("error", () => {});
    },
    connect() {
      const socket = connect(port, "127.0.0.1").on("error", () => {});
      t.teardown(() => socket.destroy());
      return socket;
    },
    async assertWell() {
      t.is((await eventually(() => r.begin())).action, "initial");
      t.log(`peak memory went from ${Math.round(before)} to ${Math.round(peak())} MiB`);
      t.true(peak() - before < 100);
      t.is(r.sidecar.crash(), undefined);
    },
  });
}

async function answerTo(sent) {
  const [response] = await once(sent, "response");
  return { status: response.statusCode, ...JSON.parse(Buffer.concat(await response.toArray())).error };
}

const KEEP = { headers: { ...JSON_TYPE, connection: "keep-alive" } };

test.serial("a body that is declared too large is refused before any of it is sent", async (t) => {
  const r = await rig(t);
  const sent = r.open({ headers: { ...JSON_TYPE, "content-length": 1024 * MIB } });
  sent.flushHeaders();
  const answer = await answerTo(sent);
  t.like(answer, { status: 413, code: "too-large" });
  t.regex(answer.message, /limit of 4 MiB; send only/);
  await r.assertWell();
});

test.serial("a body without end is refused at the limit, and the rest is not kept", async (t) => {
  const r = await rig(t);
  const socket = r.connect();
  socket.write(
    "POST /v1/begin HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n",
  );
  const chunk = Buffer.from(`${MIB.toString(16)}\r\n${" ".repeat(MIB)}\r\n`);
  const send = async (count) => {
    for (let sent = 0; sent < count; sent++) if (!socket.write(chunk)) await once(socket, "drain");
  };
  await send(5);
  t.regex(String(await once(socket, "data")), /^HTTP\/1.1 413/);
  await send(300);
  await r.assertWell();
});

test.serial(
  "too many levels or values are refused unparsed, and the most that is allowed is answered",
  async (t) => {
    const r = await rig(t);
    const post = (spec) =>
      r.sidecar.post(
        "/v1/begin",
        JSON.stringify({ object: { ...r.object, spec: "@" } }).replace('"@"', spec),
      );
    const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);
    const wide = (items) => `[${Array(items).fill("{}")}]`;
    for (const spec of [nested(10_000), nested(2_000_000), wide(150_000), wide(1_300_000)]) {
      const { status, body } = await post(spec);
      t.is(status, 413);
      t.regex(body.error.message, /limit of 10000 levels or 300000 values/);
    }
    for (const spec of [nested(9_999), wide(149_000), JSON.stringify("[".repeat(4_000_000))]) {
      t.is((await post(spec)).status, 200);
    }
    await r.assertWell();
  },
);

test.serial("inputs and progress have limits of their own", async (t) => {
  const r = await rig(t);
  await t.throwsAsync(r.sidecar.begin(r.object, { a: "x".repeat(17_000) }), {
    message: /inputs: .*limit of 16 KiB/,
  });
  await t.throwsAsync(r.finish(await r.begin(), "pending", { progress: "x".repeat(4097) }), {
    message: /progress: .*limit of 4096/,
  });
});

test.serial("large requests that never end hold 16 MiB between them", async (t) => {
  const r = await rig(t);
  const part = Buffer.alloc(3 * MIB, " ");
  const requests = Array.from({ length: 100 }, () => r.open(KEEP));
  const answers = [];
  for (const sent of requests) {
    answerTo(sent).then(
      (answer) => answers.push(answer),
      () => {},
    );
    sent.write(part);
  }
  await eventually(() => answers.length >= 95);
  t.true(answers.every(({ status, message }) => status === 503 && /more than 16 MiB/.test(message)));
  for (const sent of requests) sent.destroy();
  await r.assertWell();
});

test.serial("so do large requests that wait for the API server", async (t) => {
  const r = await rig(t);
  let release: () => void;
  const released = new Promise((resolve) => (release = resolve));
  r.proxy.fault({ action: () => released, when: ({ path }) => path.includes("/widgets/") });
  const metadata = { ...r.object.metadata, annotations: { large: "x".repeat(3 * MIB) } };
  const body = Buffer.from(JSON.stringify({ object: { ...r.object, metadata } }));
  const answers = [];
  for (let count = 0; count < 60; count++) {
    const sent = r.open(KEEP);
    answerTo(sent).then(
      (answer) => answers.push(answer),
      () => {},
    );
    await once(sent.end(body), "finish");
  }
  await eventually(
    () => answers.filter(({ message }) => /more than 16 MiB/.test(message)).length >= 50 || r.sidecar.crash(),
  );
  t.is(r.sidecar.crash(), undefined);
  release();
  await r.assertWell();
});

test.serial("past 256 open requests the answer is 503, until readers vanish", async (t) => {
  const r = await rig(t);
  const streams = Array.from({ length: 256 }, () => r.open({ method: "GET", path: "/v1/changes" }).end());
  await Promise.all(streams.map((sent) => once(sent, "response")));
  await t.throwsAsync(r.begin(), { code: "unavailable", message: /more than 256 requests/ });
  for (const sent of streams) sent.socket.resetAndDestroy();
  await r.assertWell();
});

test.serial("past 1,024 connections a new one is closed", async (t) => {
  const r = await rig(t);
  const sockets = [];
  while (sockets.length < 1024) {
    const batch = Array.from({ length: 128 }, () => r.connect());
    for (const socket of batch) socket.write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await Promise.all(batch.map((socket) => once(socket, "data")));
    sockets.push(...batch);
  }
  await t.throwsAsync(r.begin(), { message: /socket hang up|ECONNRESET|EPIPE/ });
  for (const socket of sockets) socket.destroy();
  await r.assertWell();
});

test.serial("a connection that never finishes its headers is closed", async (t) => {
  const socket = (await rig(t)).connect();
  socket.write("POST /v1/begin HTTP/1.1\r\n");
  t.regex(String(await socket.toArray()), /^HTTP\/1.1 408/);
});

test.serial("readers that have stopped hold no backlog, and get each object as it is by then", async (t) => {
  const r = await rig(t);
  await r.sidecar.stop();
  // A socket's buffer is small and fixed, where TCP's grows to megabytes.
  const socketPath = `${r.cluster.dir}/slow.sock`;
  await r.start({ args: ["--listen", `unix:${socketPath}`] });
  const follow = async () =>
    (await once(r.open({ socketPath, method: "GET", path: "/v1/changes" }).end(), "response"))[0];
  const readers = await Promise.all(Array.from({ length: 100 }, follow));
  const names = Array.from({ length: 100 }, (_, index) => `${index}-${"x".repeat(240)}`);
  const prompt = await r.sidecar.changes();
  const limit = pLimit(8);
  await Promise.all(names.map((name) => limit(() => r.create({ spec: {} }, name))));
  const rounds = 20;
  for (let round = 1; round <= rounds; round++) {
    await Promise.all(names.map((name) => limit(() => r.patch({ spec: { round } }, name))));
    await eventually(() => prompt.announced.length > names.length * round);
  }
  await r.set({}, "last");

  let text = "";
  for await (const chunk of readers[0]) {
    text += chunk;
    if (text.includes('"last"')) break;
  }
  const lines = text.split("\n").length;
  t.log(`a prompt reader got ${prompt.announced.length} lines, and a stopped one ${lines}`);
  t.true(lines < prompt.announced.length * 0.75);
  t.true(names.every((name) => text.includes(`"${name}"`)));
  await r.assertWell();
});

for (const [content, filler] of Object.entries({
  compressible: () => "x".repeat(MIB),
  incompressible: () => randomBytes(0.75 * MIB).toString("base64"),
})) {
  test.serial(`a run of large ${content} objects among small ones is listed within the cap`, async (t) => {
    const r = await startRig(t, { ...CAPPED, start: false });
    for (let index = 100; index < 250; index++) {
      await r.create({ spec: index >= 120 && index < 200 ? { data: filler() } : {} }, `w${index}`);
    }
    const { pid } = await r.start();
    t.is(await r.sidecar.metric("objects"), 150);
    t.log(`peak memory was ${Math.round(peakOf(pid))} MiB`);
    t.true(peakOf(pid) < 160);
  });
}
