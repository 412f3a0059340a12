package dev.kubectlreconcile;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Decides which steps are owed: the sidecar, or what stands in for it. The records are those of docs/openapi.yaml. */
interface Planner {
  Plan begin(HasMetadata resource, List<Declaration> steps, List<String> ignore, List<String> redo) throws IOException;

  Reply finish(Report report) throws IOException;

  record Declaration(String name, List<String> on, Map<String, String> inputs, String version, String resyncAfter) {}

  record Plan(
      String action,
      String attempt,
      long recheckAfterSeconds,
      JsonNode previous,
      String previousApiVersion,
      List<Owed> steps,
      List<Unfinished> unfinished,
      String progress,
      Failure failure) {

    /** A plan that was made without the sidecar. */
    static Plan local(HasMetadata resource, String attempt, List<Owed> steps, List<Unfinished> earlier, String progress) {
      var deleting = resource.isMarkedForDeletion();
      return new Plan(deleting ? "delete" : "resync", attempt, 0, null, null, deleting ? List.of() : steps, earlier, progress, null);
    }
  }

  record Owed(String name, List<String> reasons, List<Change> changes, List<String> changedInputs, String progress) {
    /** A step for which the sidecar gave no reason. */
    static Owed unplanned(String name, String progress) {
      return new Owed(name, List.of(), List.of(), List.of(), progress);
    }
  }

  record Unfinished(JsonNode view, String apiVersion, String progress, List<Owed> steps) {}

  record Failure(String step, String message) {}

  record Reply(JsonNode stamp, long recheckAfterSeconds) {}
}
