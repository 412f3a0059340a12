package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/** Writes the conditions as kstatus reads them, and the stamp, in one patch. */
final class StatusWriter {
  private static final List<String> OUR_CONDITIONS = List.of("Ready", "Reconciling", "Stalled");
  // The sidecar writes its stamp once or twice in an attempt, and each write can cost us a conflict.
  private static final int MAX_TRIES = 4;
  private static final int MAX_MESSAGE_LENGTH = 1024;

  private StatusWriter() {}

  /** The objects of the resource's kind and namespace. */
  static NonNamespaceOperation<GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>> untyped(
      KubernetesClient client, HasMetadata resource) {
    var meta = resource.getMetadata();
    var all = client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(resource.getClass()));
    return meta.getNamespace() == null ? all : all.inNamespace(meta.getNamespace());
  }

  /** It starts from the server's untyped copy, because the operator's type may lack fields that others wrote. */
  static void write(KubernetesClient client, HasMetadata resource, Result result) {
    var meta = resource.getMetadata();
    if (changedStatus(resource, meta.getGeneration(), result) == null) return;
    var scope = untyped(client, resource);
    for (int tries = 1; ; tries++) {
      var live = scope.withName(meta.getName()).get();
      if (live == null || !live.getMetadata().getUid().equals(meta.getUid())) return;
      var status = changedStatus(live, meta.getGeneration(), result);
      if (status == null) return;
      var patch =
          List.of(
              Map.of("op", "replace", "path", "/metadata/resourceVersion", "value", live.getMetadata().getResourceVersion()),
              Map.of("op", "add", "path", "/status", "value", status));
      try {
        scope.resource(live).subresource("status").patch(PatchContext.of(PatchType.JSON), JSON.valueToTree(patch).toString());
        return;
      } catch (KubernetesClientException error) {
        // The object is gone, or its kind has no status.
        if (error.getCode() == 404) return;
        if (error.getCode() != 409 || tries == MAX_TRIES) throw error;
      }
    }
  }

  /** Null if the object has that status already. */
  private static JsonNode changedStatus(HasMetadata object, Long generation, Result result) {
    var old = JSON.valueToTree(object).path("status");
    ObjectNode status = old.isObject() ? old.deepCopy() : JSON.createObjectNode();
    var reason =
        switch (result.outcome()) {
          case DONE -> "Applied";
          case PENDING -> "Progressing";
          case STALLED -> "Stalled";
          default -> "Failed";
        };
    var types = reason.equals("Applied") ? List.of("Ready") : List.of("Ready", reason.equals("Stalled") ? "Stalled" : "Reconciling");
    var conditions = status.putArray("conditions");
    for (var type : types) {
      var value = type.equals("Ready") && types.size() > 1 ? "False" : "True";
      var before = condition(old, type);
      var since = before.path("status").asText().equals(value) ? before.path("lastTransitionTime").textValue() : null;
      var message = result.message().substring(0, Math.min(result.message().length(), MAX_MESSAGE_LENGTH));
      var condition = conditions.addObject().put("type", type).put("status", value).put("reason", reason).put("message", message);
      condition.put("lastTransitionTime", since != null ? since : Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
      if (generation != null) condition.put("observedGeneration", generation);
    }
    for (var other : old.path("conditions")) if (!OUR_CONDITIONS.contains(other.path("type").asText())) conditions.add(other);
    if (generation != null) status.put("observedGeneration", generation);
    if (result.stamp() != null && result.stamp().isObject()) status.set("lastApplied", result.stamp());
    // Jackson tells an int from a long of the same value.
    return status.equals((a, b) -> a.asText().equals(b.asText()) ? 0 : 1, old) ? null : status;
  }

  private static JsonNode condition(JsonNode status, String type) {
    for (var found : status.path("conditions")) if (found.path("type").asText().equals(type)) return found;
    return JSON.missingNode();
  }
}
