package dev.kubectlreconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/**
 * Stands in for the sidecar in a unit test. Every pass gets the plan that the test has scripted; with no script,
 * every step is owed, as for a new object. No status is written, so the context may be null unless your own code uses it.
 */
public final class Fake implements Planner {
  private final List<Report> reports = new ArrayList<>();
  private final List<Unfinished> earlier = new ArrayList<>();
  private final Map<String, String> progress = new HashMap<>();
  private final Map<String, String> holds = new HashMap<>();
  private List<String> doubts = List.of();
  private List<String> owed;
  private String action;

  /** Steps that use this fake, for the reconciler to declare. */
  public <P extends HasMetadata> Steps<P> steps(Class<P> type) {
    return new Steps<>(type, this);
  }

  /** Only these steps are owed. */
  public Fake plan(String... steps) {
    owed = List.of(steps);
    return this;
  }

  /** The step is held. With rollout or approval the spec counts as applied, and with doubt or window it does not. */
  public Fake held(String step, String why) {
    holds.put(step, why);
    return this;
  }

  /** These steps are in doubt. One with a doneIf is checked, and any other is held. */
  public Fake doubts(String... steps) {
    doubts = List.of(steps);
    return this;
  }

  /** Adds an earlier spec, of any API version. */
  public Fake earlier(HasMetadata resource) {
    earlier.add(new Unfinished(null, Views.JSON.valueToTree(resource), resource.getApiVersion(), null, null, 0));
    return this;
  }

  /** The step has left this operation pending. */
  public Fake progress(String step, String operation) {
    progress.put(step, operation);
    return this;
  }

  /** A plan with no work: none, stale, stalled or paused. */
  public Fake action(String action) {
    this.action = action;
    return this;
  }

  /** Every call of finish so far. */
  public List<Report> reports() {
    return List.copyOf(reports);
  }

  @Override
  public Plan begin(HasMetadata resource, List<Declaration> steps, List<String> ignore, List<String> redo) {
    if (redo != null) return Plan.local(resource, redo.stream().map(name -> Owed.unplanned(name, null, false)).toList(), List.of(), earlier, null);
    if (action != null) return Plan.withoutWork(action);
    var names = new LinkedHashSet<>(owed != null ? owed : steps.stream().map(Declaration::name).toList());
    names.addAll(doubts);
    var held = new ArrayList<Held>();
    for (var step : steps) {
      var why = doubts.contains(step.name()) && !step.doneIf() ? "doubt" : holds.get(step.name());
      if (why == null) continue;
      held.add(new Held(step.name(), why, null));
      names.remove(step.name());
    }
    var planned = names.stream().map(name -> Owed.unplanned(name, progress.get(name), doubts.contains(name)));
    return Plan.local(resource, planned.toList(), held, earlier, null);
  }

  @Override
  public Reply finish(Report report) {
    reports.add(report);
    return new Reply(null, 0, report.message());
  }
}
