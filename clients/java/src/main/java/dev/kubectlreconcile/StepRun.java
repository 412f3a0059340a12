package dev.kubectlreconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.io.IOException;
import java.util.List;

/** Why a step runs. The lists are empty when it runs only because it always does. */
public final class StepRun<P extends HasMetadata> {
  private final Attempt attempt;
  private final Context<P> context;
  private final Planner.Owed owed;

  StepRun(Attempt attempt, Planner.Owed owed, Context<P> context) {
    this.attempt = attempt;
    this.context = context;
    this.owed = owed;
  }

  public Context<P> context() {
    return context;
  }

  public List<String> reasons() {
    return owed.reasons();
  }

  /** The user's edits at the step's paths, since it was last done. */
  public List<Change> changes() {
    return owed.changes();
  }

  public List<String> changedInputs() {
    return owed.changedInputs();
  }

  /** The operation that the step left pending, which has ended by now, or null. */
  public String progress() {
    return owed.progress();
  }

  /**
   * Makes these steps owed, or with no names all the later ones. Call it before you recreate something that you
   * found gone, so that a crash in between cannot leave them undone.
   */
  public void redo(String... names) throws IOException {
    attempt.redo(names.length > 0 ? List.of(names) : attempt.stepsAfter(owed.name()));
  }
}
