package dev.kubectlreconcile;

import dev.kubectlreconcile.Attempt.Superseded;
import dev.kubectlreconcile.Planner.Declaration;
import dev.kubectlreconcile.Planner.Owed;
import dev.kubectlreconcile.Planner.Plan;
import dev.kubectlreconcile.Result.Outcome;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One pass over one object: begin, run what is owed, clean up, and finish. test/contract says what it must do. */
final class Pass<P extends HasMetadata> {
  private final Steps<P> steps;
  private final P resource;
  private final Context<P> context;
  /** Null with a fake, which has no cluster. */
  private final StoredObject<P> stored;
  private final Planner planner;
  /** By step. */
  private final Map<String, Inputs.Unread> unread = new LinkedHashMap<>();
  private final List<String> uncleaned = new ArrayList<>();
  private Attempt attempt;
  /** The plan whose operations are known to have ended. */
  private Plan awaited;
  /** The step that the pass has come to, or null. */
  private String running;
  /** Whether that step, or the clean-up, has thrown after its operation ended. Its next run must start another. */
  private boolean operationFailed;
  private boolean foundDone;

  Pass(Steps<P> steps, P resource, Context<P> context, StoredObject<P> stored) {
    this.steps = steps;
    this.resource = resource;
    this.context = context;
    this.stored = stored;
    planner = steps.planner != null ? steps.planner : new NoSidecar(stored);
  }

  /** It throws only if the sidecar gives no plan, or takes no report of a success. */
  Result run() throws IOException {
    attempt = new Attempt(planner, resource, steps.declared.values().stream().map(this::declare).toList(), steps.ignored);
    attempt.begin(null);
    var action = attempt.plan.action();
    if (action.equals("stale")) return Result.of(Outcome.STALE, null);
    // A hold is no pause: the cheap steps that are not held still run.
    if (action.equals("paused") && attempt.held.isEmpty()) return Result.of(Outcome.PAUSED, null);
    if (action.equals("stalled")) {
      var failure = Objects.requireNonNullElse(attempt.plan.failure(), new Planner.Failure(null, null));
      return Result.of(Outcome.STALLED, inStep(failure.step(), failure.message()));
    }
    try {
      var unfinished = tryWork();
      return unfinished != null ? unfinished : succeed();
    } catch (Superseded moved) {
      return Result.of(Outcome.STALE, null);
    }
  }

  private Declaration declare(Step<P> step) {
    var inputs = new HashMap<String, String>();
    var formerInputs = new HashMap<String, String>();
    // On deletion an input, such as a Secret, is often gone already.
    if (!resource.isMarkedForDeletion()) {
      step.inputs.forEach((name, input) -> {
        try {
          var read = input.read(resource, context);
          inputs.put(name, read.value());
          if (read.former() != null) formerInputs.put(name, read.former());
        } catch (Exception error) {
          inputs.put(name, Inputs.UNREADABLE);
          unread.putIfAbsent(step.name, new Inputs.Unread(name, error));
        }
      });
    }
    return new Declaration(step.name, step.paths, inputs, formerInputs, step.version, step.resyncAfter, step.disruptive, step.check != null);
  }

  /** Null when all is done. */
  private Result tryWork() {
    try {
      try {
        return work();
      } catch (WaitingException waiting) {
        oweRunningStep();
        // Waiting forgets the stored operation, and the step would then start another.
        return pending(waiting.getMessage(), null, operation() == null);
      } catch (PendingException started) {
        if (steps.poll == null) {
          throw new IllegalStateException("nothing can tell when the operation " + started.operation + " ends: declare a poll");
        }
        oweRunningStep();
        return pending(started.getMessage(), started.operation, false);
      }
    } catch (Superseded moved) {
      throw moved;
    } catch (Exception error) {
      return fail(error);
    }
  }

  private Result work() throws Exception {
    if (attempt.plan.action().equals("delete")) return cleanUp();
    for (var step : steps.declared.values()) {
      // An always step answers only a plan that was made before it started.
      var wasOwed = attempt.owed.containsKey(step.name);
      if (!(wasOwed || step.always) || attempt.held.stream().anyMatch(held -> held.name().equals(step.name))) continue;
      var stillRunning = awaitOperations();
      if (stillRunning != null) return stillRunning;
      attempt.checkpoints.around(() -> checkAndRun(step));
      running = null;
      if (wasOwed) attempt.complete(step.name);
      // With no sidecar, a checkpoint while a step runs would make that step's own update of the object fail.
      if (Step.NEVER.equals(step.resyncAfter) || planner instanceof NoSidecar) attempt.checkpoints.dueNow();
    }
    // A step has asked to redo one that comes before it.
    if (!attempt.owed.isEmpty()) throw new WaitingException(String.join(", ", attempt.owed.keySet()) + " must run again");
    return cleanUp();
  }

  private void checkAndRun(Step<P> step) throws Exception {
    running = step.name;
    if (unread.containsKey(running)) throw unread.get(running).error();
    if (planned().check() && step.check != null) {
      call(() -> foundDone = step.check.isDone(resource, context));
      if (foundDone) return;
      // From here on the step may have run in part, which a check could take for done.
      attempt.redo(List.of(running));
    }
    if (planner instanceof NoSidecar alone) alone.aboutToRun(running);
    call(() -> step.work.run(resource, new StepRun<>(attempt, planned(), context)));
  }

  /** Runs the author's code, and stores what it set in status however it ends. No later pass would set that again. */
  private void call(Checkpoints.Work work) throws Exception {
    try {
      work.run();
    } catch (PendingException | WaitingException notYet) {
      storeResults();
      throw notYet;
    } catch (Exception error) {
      // A step that was interrupted may not have seen how its operation ended.
      var interrupted = error instanceof InterruptedException || Thread.currentThread().isInterrupted();
      operationFailed = operation() != null && !interrupted;
      try {
        storeResults();
      } catch (IOException | Superseded unstored) {
        error.addSuppressed(unstored);
      }
      throw error;
    }
    storeResults();
  }

  private void storeResults() throws IOException {
    if (stored != null) stored.storeResults();
  }

  private Result cleanUp() throws Exception {
    var plan = attempt.plan;
    if (plan.attempt() == null) return null;
    var stillRunning = awaitOperations();
    if (stillRunning != null || steps.cleanUp == null || plan.editHeld()) return stillRunning;
    // What an old leader makes after the clean-up would stay for good.
    if (plan.unfinished().stream().anyMatch(other -> other.mayRunForSeconds() > 0)) {
      throw new WaitingException("another replica may still be working on this object");
    }
    var earlier = steps.views.earlier(plan, resource, uncleaned);
    if (plan.action().equals("delete")) earlier.add(resource);
    if (!earlier.isEmpty()) attempt.checkpoints.around(() -> call(() -> steps.cleanUp.run(resource, earlier, context)));
    return null;
  }

  /** An operation that still runs, even one for an abandoned spec, could undo what comes next. Null if none does. */
  private Result awaitOperations() throws Exception {
    var plan = attempt.plan;
    if (steps.poll == null || awaited == plan) return null;
    var operations = new ArrayList<Owed>();
    for (var other : plan.unfinished()) {
      operations.add(Owed.unplanned(null, other.progress(), false));
      if (other.steps() != null) other.steps().forEach(step -> operations.add(Owed.unplanned(null, step.progress(), false)));
    }
    operations.add(Owed.unplanned(null, plan.progress(), false));
    operations.addAll(plan.steps());
    for (var found : operations) {
      if (found.progress() == null || !steps.poll.isRunning(resource, found.progress())) continue;
      running = found.name();
      return pending("waiting for the operation " + found.progress(), null, false);
    }
    awaited = plan;
    return null;
  }

  private Owed planned() {
    return attempt.owed.getOrDefault(running, Owed.unplanned(running, null, false));
  }

  /** The operation that the step, or else the clean-up, started in an earlier pass. */
  private String operation() {
    return running != null ? planned().progress() : attempt.plan.progress();
  }

  /** A step that ran only because it always does becomes owed, so that its failure or operation is recorded. */
  private void oweRunningStep() throws IOException {
    if (running != null && !attempt.owed.containsKey(running)) attempt.redo(List.of(running));
  }

  private Result pending(String message, String progress, boolean waiting) throws IOException {
    return Result.of(Outcome.PENDING, inStep(running, attempt.pending(running, message, progress, waiting).message()));
  }

  private Result fail(Exception error) {
    // Nobody can edit their way out of a deletion, so it is always retried.
    var terminal = error instanceof TerminalException && !attempt.plan.action().equals("delete");
    try {
      oweRunningStep();
      var reply = attempt.failed(running, Objects.toString(error.getMessage(), error.toString()), operationFailed ? "" : null, terminal);
      var message = inStep(running, reply.message());
      return terminal ? Result.of(Outcome.STALLED, message) : Result.failed(message, error);
    } catch (IOException | Superseded unsent) {
      // The step's error is the one to see. An unreported attempt stays open, so nothing is lost.
      if (unsent != error) error.addSuppressed(unsent);
      return Result.failed(null, error);
    }
  }

  private Result succeed() throws IOException {
    var reply = attempt.succeeded(uncleaned);
    var recheck = Duration.ofSeconds(reply.recheckAfterSeconds());
    // Such an input does not make its step owed, but it may have changed.
    for (var step : unread.entrySet()) {
      return Result.failed(inStep(step.getKey(), "cannot read the input " + step.getValue().input()), step.getValue().error());
    }
    if (!attempt.plan.editHeld()) return new Result(Outcome.DONE, "", recheck, reply.stamp(), null);
    // A redo has ended the hold, and the next plan has the clean-up.
    if (attempt.held.isEmpty()) return Result.of(Outcome.STALE, null);
    var held = attempt.held.get(0);
    var message = "step " + held.name() + " " + Objects.toString(held.message(), "is held (" + held.why() + ")");
    return new Result(Outcome.HELD, message, recheck, null, null);
  }

  /** An error's text may hold a credential, so it is shown only as the sidecar has masked it. */
  private static String inStep(String step, String masked) {
    return (step == null ? "" : "step " + step + ": ") + Objects.toString(masked, "see the operator's log");
  }
}
