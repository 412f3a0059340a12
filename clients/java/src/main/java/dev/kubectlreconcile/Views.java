package dev.kubectlreconcile;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** Turns the earlier views of a plan into objects of the operator's type. */
final class Views<P extends HasMetadata> {
  // An earlier view may have fields that the type has since lost.
  static final ObjectMapper JSON =
      new ObjectMapper().findAndRegisterModules().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS);

  /** By API version. */
  private final Map<String, Function<JsonNode, P>> readers = new HashMap<>();

  <O extends HasMetadata> void add(Class<O> type, Function<O, P> conversion) {
    readers.put(HasMetadata.getApiVersion(type), view -> conversion.apply(JSON.convertValue(view, type)));
  }

  /**
   * Failing for a view that cannot be read would block this object, and its deletion, for good. Its id goes to
   * uncleaned, and the sidecar keeps it for a release that can read it.
   */
  List<P> earlier(Planner.Plan plan, P resource, List<String> uncleaned) {
    var views = new ArrayList<>(plan.unfinished());
    if (plan.previous() != null && !plan.previous().isNull()) {
      views.add(0, new Planner.Unfinished(plan.previousId(), plan.previous(), plan.previousApiVersion(), null, null, 0));
    }
    var earlier = new ArrayList<P>();
    var seen = new HashSet<List<Object>>();
    for (var view : views) {
      // With no sidecar, only the operation of an abandoned spec is known.
      if (view.view() == null || !seen.add(List.of(String.valueOf(view.apiVersion()), view.view()))) continue;
      // In a deletion, the resource itself stands for its own spec.
      if (view.id() != null && view.id().equals(plan.currentId())) continue;
      var reader = readers.get(view.apiVersion());
      // Not the exception's message, which may quote a value of the spec.
      var problem = "convertFrom has no conversion from it";
      try {
        if (reader != null) {
          earlier.add(reader.apply(withIdentity(view, resource)));
          continue;
        }
      } catch (RuntimeException error) {
        problem = "reading it threw " + error.getClass().getName();
      }
      if (view.id() != null) uncleaned.add(view.id());
      var meta = resource.getMetadata();
      LoggerFactory.getLogger(Steps.class)
          .warn(
              "An earlier spec of {} {}/{} is left out of the clean-up, so what it made may remain: it has the shape of {}, and {}",
              resource.getKind(), meta.getNamespace(), meta.getName(), view.apiVersion(), problem);
    }
    return earlier;
  }

  private static JsonNode withIdentity(Planner.Unfinished earlier, HasMetadata resource) {
    var meta = resource.getMetadata();
    ObjectNode object = earlier.view().deepCopy();
    object.put("apiVersion", earlier.apiVersion()).put("kind", resource.getKind());
    object.withObject("/metadata").put("name", meta.getName()).put("namespace", meta.getNamespace()).put("uid", meta.getUid());
    return object;
  }
}
