package dev.kubectlreconcile;

import dev.kubectlreconcile.Planner.Declaration;
import dev.kubectlreconcile.Planner.Owed;
import dev.kubectlreconcile.Planner.Plan;
import dev.kubectlreconcile.Planner.Reply;
import dev.kubectlreconcile.Result.Outcome;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** One pass over one object: begin, run what is owed, clean up, and finish. */
final class Pass<P extends HasMetadata> {
  private static final String UNREADABLE = "unreadable";
  private static final Set<String> WITHOUT_WORK = Set.of("none", "delete", "stale", "stalled", "paused");

  /** The object has moved on since the pass began. */
  static final class Superseded extends RuntimeException {}

  final Context<P> context;
  private final Steps<P> steps;
  private final Planner planner;
  private final P resource;
  private final List<Declaration> declarations = new ArrayList<>();
  private final Map<String, Exception> inputErrors = new HashMap<>();
  private final Map<String, Owed> owed = new LinkedHashMap<>();
  private final Set<String> done = new LinkedHashSet<>();
  private final Checkpoints checkpoints = new Checkpoints(this::checkpoint);
  private Plan plan;
  /** Whether a step has been done since the last report. */
  private boolean unreported;
  /** The step that is running, or null. */
  private String running;

  Pass(Steps<P> steps, P resource, Context<P> context) {
    this.steps = steps;
    this.resource = resource;
    this.context = context;
    planner = steps.planner != null ? steps.planner : new NoSidecar(steps.store.apply(context));
  }

  /** It throws only if the sidecar gives no plan, or takes no report of a success. */
  Result run() throws IOException {
    for (var step : steps.declared.values()) declarations.add(declare(step));
    begin(null);
    if (plan.action().equals("stale")) return Result.of(Outcome.STALE, null);
    if (plan.action().equals("paused")) return Result.of(Outcome.PAUSED, null);
    if (plan.action().equals("stalled")) {
      var failure = Objects.requireNonNullElse(plan.failure(), new Planner.Failure(null, null));
      return Result.of(Outcome.STALLED, inStep(failure.step(), Objects.toString(failure.message(), "")));
    }
    try {
      var unfinished = attempt();
      if (unfinished != null) return unfinished;
      var reply = finish(new Report(plan.attempt(), "succeeded", null, null, null, null, null, null));
      return new Result(Outcome.DONE, "", Duration.ofSeconds(reply.recheckAfterSeconds()), reply.stamp(), null);
    } catch (Superseded moved) {
      return Result.of(Outcome.STALE, null);
    }
  }

  private Declaration declare(Step<P> step) {
    var inputs = new HashMap<String, String>();
    // On deletion an input, such as a Secret, is often gone already.
    if (!resource.isMarkedForDeletion()) {
      step.inputs.forEach((name, input) -> {
        try {
          inputs.put(name, Objects.toString(input.read(resource, context), ""));
        } catch (Exception error) {
          inputs.put(name, UNREADABLE);
          inputErrors.put(step.name, error);
        }
      });
    }
    return new Declaration(step.name, step.paths, inputs, step.version, step.resyncAfter);
  }

  private void begin(List<String> redo) throws IOException {
    plan = planner.begin(resource, declarations, steps.ignored, redo);
    if (plan.attempt() == null && !WITHOUT_WORK.contains(plan.action())) {
      throw new IOException("the sidecar's action \"" + plan.action() + "\" is unknown: upgrade this library");
    }
    for (var step : plan.steps()) owed.put(known(step.name()), step);
  }

  /** Null when all is done. */
  private Result attempt() {
    try {
      try {
        return work();
      } catch (PendingException started) {
        if (steps.poll == null) throw new IllegalStateException("it left an operation pending: declare poll(), to wait for it");
        oweRunningStep();
        return await(started.getMessage(), started.operation);
      }
    } catch (Superseded moved) {
      throw moved;
    } catch (Exception error) {
      return fail(error);
    }
  }

  private Result work() throws Exception {
    var operation = runningOperation();
    if (operation != null) return await("waiting for the operation " + operation, null);
    var deleting = plan.action().equals("delete");
    for (var step : steps.declared.values()) {
      if (!deleting && (step.always || owed.containsKey(step.name))) run(step);
    }
    // A step has asked to redo one that comes before it.
    if (!owed.isEmpty()) return await(String.join(", ", owed.keySet()) + " must run again", null);
    if (steps.cleanUp == null || plan.attempt() == null) return null;
    var earlier = steps.views.earlier(plan, resource);
    if (deleting) earlier.add(resource);
    if (!earlier.isEmpty()) checkpoints.around(() -> steps.cleanUp.run(resource, earlier, context));
    return null;
  }

  private void run(Step<P> step) throws Exception {
    checkpoints.around(() -> {
      running = step.name;
      if (inputErrors.containsKey(running)) throw inputErrors.get(running);
      step.work.run(resource, new StepRun<>(this, owed.getOrDefault(running, Owed.unplanned(running, null))));
    });
    running = null;
    if (owed.remove(step.name) == null) return;
    done.add(step.name);
    unreported = true;
  }

  private void checkpoint() throws IOException {
    if (unreported && !done.isEmpty()) pending(null, null, null, null);
  }

  /** An operation that still runs, even one for an abandoned spec, could undo what comes next. */
  private String runningOperation() throws Exception {
    if (steps.poll == null) return null;
    var operations = new ArrayList<Owed>();
    for (var attempt : plan.unfinished()) {
      operations.add(Owed.unplanned(null, attempt.progress()));
      if (attempt.steps() != null) attempt.steps().forEach(step -> operations.add(Owed.unplanned(null, step.progress())));
    }
    operations.add(Owed.unplanned(null, plan.progress()));
    operations.addAll(plan.steps());
    for (var found : operations) {
      if (found.progress() == null || !steps.poll.isRunning(resource, found.progress())) continue;
      running = found.name();
      return found.progress();
    }
    return null;
  }

  void redo(List<String> names) throws IOException {
    if (names.isEmpty()) return;
    synchronized (checkpoints) {
      for (var name : names) done.remove(known(name));
      if (plan.attempt() != null) pending(null, null, null, names);
      else begin(names);
    }
    if (plan.attempt() == null) throw new Superseded();
    for (var name : names) {
      var planned = owed.getOrDefault(name, Owed.unplanned(name, null));
      var reasons = new LinkedHashSet<>(planned.reasons());
      reasons.add("unfinished");
      owed.put(name, new Owed(name, List.copyOf(reasons), planned.changes(), planned.changedInputs(), null));
    }
  }

  List<String> stepsAfter(String name) {
    return steps.declared.keySet().stream().dropWhile(other -> !other.equals(name)).skip(1).toList();
  }

  /** A step that ran only because it always does becomes owed, so that its failure or operation is recorded. */
  private void oweRunningStep() throws IOException {
    if (running != null && !owed.containsKey(running)) redo(List.of(running));
  }

  private Result await(String message, String progress) throws IOException {
    pending(running, message, progress, null);
    return Result.of(Outcome.PENDING, inStep(running, message));
  }

  private Result fail(Exception error) {
    var message = Objects.toString(error.getMessage(), error.toString());
    var terminal = error instanceof TerminalException && !plan.action().equals("delete");
    // The step has seen how its operation ended, so its next run must start another.
    var sawOperation = owed.containsKey(running) && owed.get(running).progress() != null && !inputErrors.containsKey(running);
    try {
      oweRunningStep();
      finish(new Report(plan.attempt(), "failed", running, message, sawOperation ? "" : null, terminal, List.copyOf(done), null));
      if (terminal) return Result.of(Outcome.STALLED, inStep(running, message));
    } catch (IOException | Superseded unsent) {
      // The step's error is the one to see. An unreported attempt stays open, so nothing is lost.
      if (unsent != error) error.addSuppressed(unsent);
    }
    return new Result(Outcome.FAILED, inStep(running, message), Duration.ZERO, null, error);
  }

  private void pending(String step, String message, String progress, List<String> redo) throws IOException {
    finish(new Report(plan.attempt(), "pending", step, message, progress, null, List.copyOf(done), redo));
  }

  private Reply finish(Report report) throws IOException {
    if (plan.attempt() == null) return new Reply(null, plan.recheckAfterSeconds());
    var reply = planner.finish(report);
    unreported = false;
    return reply;
  }

  private String known(String name) {
    if (steps.declared.containsKey(name)) return name;
    throw new IllegalArgumentException(
        "there is no step \"%s\": the steps are %s".formatted(name, String.join(", ", steps.declared.keySet())));
  }

  private static String inStep(String step, String message) {
    return step == null ? message : "step " + step + ": " + message;
  }
}
