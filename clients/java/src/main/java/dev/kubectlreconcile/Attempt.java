package dev.kubectlreconcile;

import dev.kubectlreconcile.Planner.Declaration;
import dev.kubectlreconcile.Planner.Held;
import dev.kubectlreconcile.Planner.Owed;
import dev.kubectlreconcile.Planner.Plan;
import dev.kubectlreconcile.Planner.Reply;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A pass's calls to the sidecar, and what they say of its steps: which are owed, held and done. */
final class Attempt {
  private static final Set<String> WITHOUT_WORK = Set.of("none", "delete", "stale", "stalled", "paused");

  /** The object has moved on since the pass began. */
  static final class Superseded extends RuntimeException {}

  /** The planned steps that have not been done in this pass. */
  final Map<String, Owed> owed = new LinkedHashMap<>();
  final List<Held> held = new ArrayList<>();
  final Checkpoints checkpoints = new Checkpoints(this::checkpoint);
  Plan plan;
  private final Planner planner;
  private final HasMetadata resource;
  private final List<Declaration> steps;
  private final List<String> ignored;
  private final Set<String> done = new LinkedHashSet<>();
  /** Whether a step has been done since the last report. */
  private boolean unreported;

  Attempt(Planner planner, HasMetadata resource, List<Declaration> steps, List<String> ignored) {
    this.planner = planner;
    this.resource = resource;
    this.steps = steps;
    this.ignored = ignored;
  }

  void begin(List<String> redo) throws IOException {
    var next = planner.begin(resource, steps, ignored, redo);
    if (next.attempt() == null && !WITHOUT_WORK.contains(next.action())) {
      throw new IOException("the sidecar's action \"" + next.action() + "\" is unknown: upgrade this library");
    }
    if (redo != null && (next.attempt() == null || next.action().equals("delete"))) throw new Superseded();
    plan = next;
    for (var step : plan.steps()) owed.put(known(step.name()), step);
    held.clear();
    held.addAll(plan.held());
  }

  /** Call it only once what the step set in status is stored. */
  void complete(String name) {
    owed.remove(name);
    done.add(name);
    unreported = true;
  }

  /** Returns only when it is stored that these steps must run. */
  void redo(List<String> names) throws IOException {
    names.forEach(this::known);
    if (names.isEmpty()) return;
    synchronized (checkpoints) {
      var hadAttempt = plan.attempt() != null;
      if (!hadAttempt) begin(names);
      // Owed before the call, which may take effect although it fails.
      names.forEach(this::owe);
      if (hadAttempt) send(new Report(plan.attempt(), "pending", null, null, null, null, List.copyOf(done), names, null, null));
    }
  }

  List<String> stepsAfter(String name) {
    return steps.stream().map(Declaration::name).dropWhile(other -> !other.equals(name)).skip(1).toList();
  }

  Reply succeeded(List<String> uncleaned) throws IOException {
    return send(new Report(plan.attempt(), "succeeded", null, null, null, null, null, null, null, uncleaned.isEmpty() ? null : uncleaned));
  }

  Reply failed(String step, String message, String progress, boolean terminal) throws IOException {
    return send(new Report(plan.attempt(), "failed", step, message, progress, terminal, List.copyOf(done), null, null, null));
  }

  Reply pending(String step, String message, String progress, boolean waiting) throws IOException {
    return send(new Report(plan.attempt(), "pending", step, message, progress, null, List.copyOf(done), null, waiting ? true : null, null));
  }

  /** An operation or a check from before is of no use now: it was for what has been found gone. */
  private void owe(String name) {
    done.remove(name);
    held.removeIf(step -> step.name().equals(name));
    var planned = owed.getOrDefault(name, Owed.unplanned(name, null, false));
    var reasons = new LinkedHashSet<>(planned.reasons());
    reasons.add("unfinished");
    owed.put(name, new Owed(name, List.copyOf(reasons), planned.changes(), planned.changedInputs(), null, false));
  }

  private void checkpoint() throws IOException {
    if (unreported && !done.isEmpty()) pending(null, null, null, false);
  }

  private Reply send(Report report) throws IOException {
    if (plan.attempt() == null) return new Reply(null, plan.recheckAfterSeconds(), null);
    var reply = Shutdown.outlast(() -> planner.finish(report));
    unreported = false;
    return reply;
  }

  private String known(String name) {
    var names = steps.stream().map(Declaration::name).toList();
    if (names.contains(name)) return name;
    throw new IllegalArgumentException("there is no step \"%s\": the steps are %s".formatted(name, String.join(", ", names)));
  }
}
