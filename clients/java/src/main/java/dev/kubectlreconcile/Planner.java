package dev.kubectlreconcile;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Decides which steps are owed: the sidecar, or what stands in for it. The records are those of docs/openapi.yaml. */
interface Planner {
  Plan begin(HasMetadata resource, List<Declaration> steps, List<String> ignore, List<String> redo) throws IOException;

  Reply finish(Report report) throws IOException;

  record Declaration(
      String name,
      List<String> on,
      Map<String, String> inputs,
      Map<String, String> formerInputs,
      String version,
      String resyncAfter,
      boolean disruptive,
      boolean doneIf) {}

  record Plan(
      String action,
      String attempt,
      long recheckAfterSeconds,
      JsonNode previous,
      String previousApiVersion,
      String previousId,
      String currentId,
      List<Owed> steps,
      List<Held> held,
      boolean editHeld,
      List<Unfinished> unfinished,
      String progress,
      Failure failure) {

    public Plan {
      steps = Objects.requireNonNullElse(steps, List.of());
      held = Objects.requireNonNullElse(held, List.of());
    }

    /** A plan that was made without the sidecar. */
    static Plan local(HasMetadata resource, List<Owed> steps, List<Held> held, List<Unfinished> earlier, String progress) {
      if (resource.isMarkedForDeletion()) return new Plan("delete", "local", 0, null, null, null, null, null, null, false, earlier, progress, null);
      var editHeld = held.stream().anyMatch(step -> step.why().equals("doubt") || step.why().equals("window"));
      return new Plan("resync", "local", 0, null, null, null, null, steps, held, editHeld, earlier, progress, null);
    }

    static Plan withoutWork(String action) {
      return new Plan(action, null, 0, null, null, null, null, null, null, false, List.of(), null, null);
    }
  }

  record Owed(String name, List<String> reasons, List<Change> changes, List<String> changedInputs, String progress, boolean check) {
    /** A step for which the sidecar gave no reason. */
    static Owed unplanned(String name, String progress, boolean check) {
      return new Owed(name, List.of(), List.of(), List.of(), progress, check);
    }
  }

  record Held(String name, String why, String message) {}

  record Unfinished(String id, JsonNode view, String apiVersion, String progress, List<Owed> steps, double mayRunForSeconds) {}

  record Failure(String step, String message) {}

  record Reply(JsonNode stamp, long recheckAfterSeconds, String message) {}
}
