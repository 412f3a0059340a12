package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.StatusCause;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The steps' copy of an object, and the library's writes to the cluster's. */
final class StoredObject<P extends HasMetadata> {
  // The sidecar writes its stamp once or twice in an attempt, and each write can cost us a conflict.
  private static final int MAX_TRIES = 8;
  private static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);

  /** The resourceVersion of the last write of a step's status, or null. */
  String resultsVersion;
  private final KubernetesClient client;
  /** What the steps get, and may change. */
  private final P resource;
  private final Long generation;
  /** The steps' status before the changes that are not stored yet. */
  private ObjectNode baseline;
  /** The cluster's copy as last seen, or null. It is untyped, because the operator's type may lack fields that others wrote. */
  private GenericKubernetesResource live;

  StoredObject(KubernetesClient client, P resource) {
    this.client = client;
    this.resource = resource;
    generation = resource.getMetadata().getGeneration();
    baseline = statusOf(resource);
  }

  /** The cluster's copy, or null if this object is gone. */
  GenericKubernetesResource read() throws IOException {
    live = send(() -> untyped().withName(resource.getMetadata().getName()).get());
    if (live != null && !live.getMetadata().getUid().equals(resource.getMetadata().getUid())) live = null;
    return live;
  }

  /** Writes what has been set in the resource's status since the last call. */
  void storeResults() throws IOException {
    var wanted = statusOf(resource);
    var changes = StatusPatches.results(baseline, wanted, baseline);
    if (changes.isEmpty()) return;
    patchStatus(status -> StatusPatches.results(baseline, wanted, status));
    var kept = statusOf(live);
    for (var change : changes.properties()) {
      var value = change.getValue();
      if (!kept.has(change.getKey()) && !value.isNull() && !(value.isContainerNode() && value.isEmpty())) {
        throw new IOException("the API server dropped status." + change.getKey() + ": add it to the CRD");
      }
    }
    JSON.updateValue(resource, Map.of("status", kept));
    baseline = statusOf(resource);
    resultsVersion = live.getMetadata().getResourceVersion();
    passOnVersion();
  }

  /** One write, or none if the status says so already. */
  void writeReadiness(Result result) throws IOException {
    if (live == null && StatusPatches.readiness(baseline, generation, result).isEmpty()) return;
    try {
      patchStatus(status -> StatusPatches.readiness(status, generation, result));
    } catch (Attempt.Superseded gone) {
      // There is nothing to write to.
    } catch (IOException error) {
      // A 404 also means that the kind has no status.
      if (codeOf(error) != 404) throw error;
    }
  }

  void annotate(String name, String value) throws IOException {
    var meta = resource.getMetadata();
    var patch = JSON.valueToTree(Map.of("metadata", Map.of("uid", meta.getUid(), "annotations", Map.of(name, value))));
    live = send(() -> untyped().resource(live).patch(MERGE, patch.toString()));
    var annotations = new HashMap<>(meta.getAnnotations());
    annotations.put(name, value);
    meta.setAnnotations(annotations);
    passOnVersion();
  }

  /** Lets a step update its object after our write, unless that would undo someone else's edit. */
  private void passOnVersion() {
    var meta = resource.getMetadata();
    if (generation != null && editable(meta).equals(editable(live.getMetadata()))) {
      meta.setResourceVersion(live.getMetadata().getResourceVersion());
    }
  }

  private static List<Object> editable(ObjectMeta meta) {
    return Arrays.asList(meta.getGeneration(), meta.getLabels(), meta.getAnnotations(), meta.getFinalizers(), meta.getOwnerReferences());
  }

  /** A merge patch replaces a list whole, so each carries the resourceVersion. */
  private void patchStatus(UnaryOperator<ObjectNode> patchFor) throws IOException {
    var required = new ArrayList<String>();
    for (int tries = 1; ; tries++) {
      if (live == null && read() == null) throw new Attempt.Superseded();
      var status = patchFor.apply(statusOf(live));
      if (status.isEmpty()) return;
      var patch = JSON.createObjectNode();
      patch.putObject("metadata").put("resourceVersion", live.getMetadata().getResourceVersion());
      patch.set("status", status);
      for (var path : required) setZero(patch, path);
      try {
        live = send(() -> untyped().resource(live).subresource("status").patch(MERGE, patch.toString()));
        return;
      } catch (IOException error) {
        var missing = missingFields(error);
        if (tries == MAX_TRIES || (codeOf(error) != 409 && missing.isEmpty())) throw error;
        required.addAll(missing);
        if (!missing.isEmpty()) continue;
        required.clear();
        live = null;
      }
    }
  }

  /** The fields that the CRD requires, and that no step has set yet. */
  private static List<String> missingFields(IOException error) {
    if (codeOf(error) != 422) return List.of();
    var status = ((KubernetesClientException) error.getCause()).getStatus();
    if (status == null || status.getDetails() == null) return List.of();
    return status.getDetails().getCauses().stream()
        .filter(cause -> "FieldValueRequired".equals(cause.getReason()))
        .map(StatusCause::getField)
        .toList();
  }

  /** Gives a field the zero of its type: false, 0, or an empty string, list or object. */
  private void setZero(ObjectNode patch, String path) {
    var type = JSON.constructType(resource.getClass());
    var names = path.split("\\.");
    for (var name : names) {
      var properties = JSON.getSerializationConfig().introspect(type).findProperties();
      var property = properties.stream().filter(found -> found.getName().equals(name)).findFirst();
      if (property.isEmpty()) return;
      type = property.get().getPrimaryType();
    }
    var parent = patch;
    for (var name : Arrays.copyOf(names, names.length - 1)) parent = parent.withObjectProperty(name);
    var name = names[names.length - 1];
    if (type.isCollectionLikeType() || type.isArrayType()) parent.putArray(name);
    else if (type.hasRawClass(boolean.class) || type.hasRawClass(Boolean.class)) parent.put(name, false);
    else if (type.isPrimitive() || type.isTypeOrSubTypeOf(Number.class)) parent.put(name, 0);
    else if (type.hasRawClass(String.class)) parent.put(name, "");
    else parent.putObject(name);
  }

  private NonNamespaceOperation<GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>> untyped() {
    var namespace = resource.getMetadata().getNamespace();
    var all = client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(resource.getClass()));
    return namespace == null ? all : all.inNamespace(namespace);
  }

  private static <R> R send(Shutdown.Write<R> request) throws IOException {
    try {
      return Shutdown.outlast(request);
    } catch (KubernetesClientException error) {
      throw new IOException(error.getMessage(), error);
    }
  }

  private static int codeOf(IOException error) {
    return error.getCause() instanceof KubernetesClientException refusal ? refusal.getCode() : 0;
  }

  private static ObjectNode statusOf(HasMetadata object) {
    return JSON.<JsonNode>valueToTree(object).path("status") instanceof ObjectNode status ? status : JSON.createObjectNode();
  }
}
