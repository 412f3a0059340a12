import test from "ava";
import fc from "fast-check";
import { ServerClock } from "../../../lib/kube/http/server-clock.ts";

const header = (ms: number) => new Date(ms).toUTCString();

test("one answer brings the clock within a second and a round trip, however the server's clock steps", (t) => {
  const answer = fc.record({
    skew: fc.integer({ min: -1e8, max: 1e8 }),
    trip: fc.nat(300),
    gap: fc.nat(1e5),
  });
  const start = Date.now();
  fc.assert(
    fc.property(fc.array(answer), (answers) => {
      const clock = new ServerClock();
      let at = 0;
      for (const { skew, trip, gap } of answers) {
        at += gap + trip;
        clock.observe(header(start + skew + at - trip / 2), at - trip, at);
        t.true(Math.abs(clock.now(at) - (start + skew + at)) <= 1000 + trip);
      }
    }),
    { seed: 1 },
  );
});

test("a local clock that is right keeps its milliseconds, and a bad header is ignored", (t) => {
  const clock = new ServerClock();
  const right = clock.now(50);
  for (const date of [header(right), undefined, "soon"]) clock.observe(date, 40, 60);
  t.is(clock.now(50), right);
});

test("a step of the local wall clock does not move it", (t) => {
  const clock = new ServerClock();
  const before = clock.now(50);
  const { now } = Date;
  Date.now = () => now() - 3_600_000;
  const after = clock.now(50);
  Date.now = now;
  t.is(after, before);
});
