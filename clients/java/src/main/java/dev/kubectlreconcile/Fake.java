package dev.kubectlreconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Stands in for the sidecar in a unit test. Every pass gets the plan that the test has scripted; with no script,
 * every step is owed. No status is written, so the context may be null unless your own code uses it.
 */
public final class Fake implements Planner {
  private final List<Report> reports = new ArrayList<>();
  private final List<Unfinished> earlier = new ArrayList<>();
  private final Map<String, String> progress = new HashMap<>();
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

  /** Adds an earlier spec, of any API version. */
  public Fake earlier(HasMetadata resource) {
    earlier.add(new Unfinished(Views.JSON.valueToTree(resource), resource.getApiVersion(), null, null));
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
    if (action != null && redo == null) return new Plan(action, null, 0, null, null, List.of(), List.of(), null, null);
    var names = redo != null ? redo : owed != null ? owed : steps.stream().map(Declaration::name).toList();
    return Plan.local(resource, "fake", names.stream().map(name -> Owed.unplanned(name, progress.get(name))).toList(), earlier, null);
  }

  @Override
  public Reply finish(Report report) {
    reports.add(report);
    return new Reply(null, 0);
  }
}
