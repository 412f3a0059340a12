// An operator on the TypeScript library that does what driver.ts tells it to.
import * as library from "../../lib/operator/index.ts";

const address = process.argv[2];
const client = await library.connect();
const ask = async (path, body) =>
  (await fetch(`http://${address}${path}`, { method: "POST", body: JSON.stringify(body) })).json();

async function obey(call, thing, run?, earlier?) {
  const seen = { call, progress: run?.progress, role: thing.status?.role, earlier };
  for (const action of await ask("/call", seen)) {
    if (action.set) thing.status = { ...thing.status, ...action.set };
    if (action.condition) {
      const condition = { type: action.condition, status: "True" };
      thing.status = { ...thing.status, conditions: [...(thing.status?.conditions ?? []), condition] };
    }
    if (action.update) {
      thing.metadata.labels = { updated: thing.metadata.resourceVersion };
      Object.assign(thing, await client.update(thing).catch(() => Promise.reject(new Error("conflict"))));
    }
    if (action.redo) await run.redo(...action.redo);
    if (action.fail) throw new Error(action.fail);
    if (action.terminal) throw new library.TerminalError(action.terminal);
    if (action.pending) return library.pending(action.pending);
    if (action.waiting) return library.waiting(action.waiting);
    if (action.answer) return true;
  }
  return undefined;
}

async function secretOf({ metadata }) {
  return (
    (await client.get({ apiVersion: "v1", kind: "Secret" }, metadata)) ??
    Promise.reject(new Error("no Secret"))
  );
}

function declare({ sidecar, poll, conditions, steps: declared }, kind) {
  const steps = new library.Steps(kind, {
    address: sidecar && address,
    allowNoSidecar: true,
    writeStatus: conditions,
  });
  for (const { name, on = [], version, always, never, disruptive, doneIf, input } of declared) {
    const step = steps.step(name, (thing, run) => obey(`run ${name}`, thing, run)).on(...on);
    if (version) step.version(version);
    if (always) step.always();
    if (never) step.neverResync();
    if (disruptive) step.disruptive();
    if (doneIf) step.doneIf(async (thing) => (await obey(`check ${name}`, thing)) === true);
    if (input) step.inputFrom("secret", secretOf);
  }
  const namesOf = (earlier) => earlier.map(({ spec }) => spec.name);
  steps.cleanUp("example.com/cleanup", (thing, earlier) => obey("clean", thing, undefined, namesOf(earlier)));
  if (poll) steps.poll(async (thing, id) => (await obey(`poll ${id}`, thing)) === true);
  return steps;
}

// An operator lives for as long as its declaration stays the same.
const operators = new Map();
for (let ending = {}; ; ) {
  const { object, ...declaration } = await ask("/next", ending);
  const key = JSON.stringify(declaration);
  if (!operators.has(key)) operators.set(key, declare(declaration, object));
  ending = await operators
    .get(key)
    .run(object)
    .then(
      ({ requeueAfterSeconds }) => ({ requeue: requeueAfterSeconds > 0 }),
      (error) => ({ requeue: false, error: error.stack }),
    );
}
