package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Predicate;

/** The merge patches of a status: what steps have set, and the conditions as kstatus reads them, with the stamp. */
final class StatusPatches {
  private static final List<String> OUR_CONDITIONS = List.of("Ready", "Reconciling", "Stalled");
  private static final int MAX_MESSAGE_LENGTH = 1024;

  private StatusPatches() {}

  /** Makes in the live status the changes from before to after. Conditions count one by one, so others' are kept. */
  static ObjectNode results(JsonNode before, JsonNode after, JsonNode live) {
    var patch = mergePatch(before, after);
    // A step that updates its object gets the sidecar's newest stamp, and must not write it back later.
    patch.remove("lastApplied");
    if (!patch.has("conditions")) return patch;
    Predicate<JsonNode> isChanged =
        found -> !same(condition(before, found.path("type").asText()), condition(after, found.path("type").asText()));
    var conditions = patch.putArray("conditions");
    for (var found : live.path("conditions")) if (!isChanged.test(found)) conditions.add(found);
    for (var found : after.path("conditions")) if (isChanged.test(found)) conditions.add(found);
    return patch;
  }

  /** Empty if the status says so already. */
  static ObjectNode readiness(ObjectNode live, Long generation, Result result) {
    var status = live.deepCopy();
    var reason =
        switch (result.outcome()) {
          case DONE -> "Applied";
          case PENDING -> "Progressing";
          case HELD -> "Held";
          case STALLED -> "Stalled";
          default -> "Failed";
        };
    var types = reason.equals("Applied") ? List.of("Ready") : List.of("Ready", reason.equals("Stalled") ? "Stalled" : "Reconciling");
    var conditions = status.putArray("conditions");
    for (var type : types) {
      var value = type.equals("Ready") && types.size() > 1 ? "False" : "True";
      var before = condition(live, type);
      var since = before.path("status").asText().equals(value) ? before.path("lastTransitionTime").textValue() : null;
      var message = result.message().substring(0, Math.min(result.message().length(), MAX_MESSAGE_LENGTH));
      var condition = conditions.addObject().put("type", type).put("status", value).put("reason", reason).put("message", message);
      condition.put("lastTransitionTime", since != null ? since : Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
      if (generation != null) condition.put("observedGeneration", generation);
    }
    for (var other : live.path("conditions")) if (!OUR_CONDITIONS.contains(other.path("type").asText())) conditions.add(other);
    if (generation != null) status.put("observedGeneration", generation);
    if (result.stamp() != null && result.stamp().isObject()) status.set("lastApplied", result.stamp());
    return mergePatch(live, status);
  }

  private static ObjectNode mergePatch(JsonNode before, JsonNode after) {
    var patch = JSON.createObjectNode();
    for (var old : before.properties()) if (!old.getValue().isNull() && !after.hasNonNull(old.getKey())) patch.putNull(old.getKey());
    for (var field : after.properties()) {
      var old = before.path(field.getKey());
      var next = field.getValue();
      if (next.isNull() || same(old, next)) continue;
      patch.set(field.getKey(), old.isObject() && next.isObject() ? mergePatch(old, next) : next);
    }
    return patch;
  }

  /** Jackson tells an int from a long of the same value. */
  private static boolean same(JsonNode one, JsonNode other) {
    return one.equals((a, b) -> a.equals(b) || a.isNumber() && b.isNumber() && a.asText().equals(b.asText()) ? 0 : 1, other);
  }

  private static JsonNode condition(JsonNode status, String type) {
    for (var found : status.path("conditions")) if (found.path("type").asText().equals(type)) return found;
    return JSON.missingNode();
  }
}
