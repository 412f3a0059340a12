import test from "ava";
import { newsOf } from "../../sidecar/controllers/events.ts";
import { spend } from "../../sidecar/token-bucket.ts";

function reasons(...states) {
  let told = {};
  return states.flatMap((text) => {
    const [state, why] = text.split(" ");
    const found = newsOf([{ name: "constructor", state, why }], told);
    told = found.told;
    return found.news.map(({ type, reason }) => `${type} ${reason}`);
  });
}

test("work that succeeds is no news", (t) => {
  t.deepEqual(reasons("done", "owed", "running", "pending", "done"), []);
});

test("a failure is told once through all its retries, and so is its recovery", (t) => {
  t.deepEqual(
    reasons("failed", "running", "failed", "owed", "failed", "stalled", "running", "done", "done"),
    ["Warning StepFailed", "Warning StepStalled", "Normal StepRecovered"],
  );
});

test("each reason for a hold is told once, and only a doubt is a warning", (t) => {
  t.deepEqual(reasons("held doubt", "held doubt", "held window", "running", "done", "held window"), [
    "Warning StepHeld",
    "Normal StepHeld",
    "Normal StepHeld",
  ]);
});

test("a bucket gives its burst, then one token for each period, and none when the clock steps back", (t) => {
  let tokens: ReturnType<typeof spend>;
  const given = [0, 0, 0, 999, 1_000, 1_001, -5_000, 60_000, 60_000, 60_000].filter((now) => {
    const left = spend(tokens, { burst: 2, everyMs: 1_000 }, now);
    tokens = left ?? tokens;
    return left;
  });
  t.deepEqual(given, [0, 0, 1_000, 60_000, 60_000]);
});
