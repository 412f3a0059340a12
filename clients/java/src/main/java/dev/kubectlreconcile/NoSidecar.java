package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Plans one pass. Steps that allow a resync are owed in every pass, and the others once for each generation.
 * What must outlast a restart is kept in an annotation.
 */
final class NoSidecar implements Planner {
  /** docs/formats.md gives its content. */
  static final String ANNOTATION = "kubectl-reconcile.dev/steps";
  private static final String CLEAN_UP = "";

  interface Store {
    /** The live object's annotation, or null if the object is gone or has another generation. */
    String read(HasMetadata resource);

    void write(HasMetadata resource, String text);
  }

  record InCluster(KubernetesClient client) implements Store {
    @Override
    public String read(HasMetadata resource) {
      var live = StatusWriter.untyped(client, resource).withName(resource.getMetadata().getName()).get();
      if (live == null) return null;
      var meta = live.getMetadata();
      var cached = resource.getMetadata();
      var same = meta.getUid().equals(cached.getUid()) && Objects.equals(meta.getGeneration(), cached.getGeneration());
      return same ? meta.getAnnotations().getOrDefault(ANNOTATION, "{}") : null;
    }

    @Override
    public void write(HasMetadata resource, String text) {
      var metadata = Map.of("uid", resource.getMetadata().getUid(), "annotations", Map.of(ANNOTATION, text));
      var patch = JSON.valueToTree(Map.of("metadata", metadata)).toString();
      StatusWriter.untyped(client, resource).withName(resource.getMetadata().getName()).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
    }
  }

  private record Operation(String id, String hash) {}

  private final Store store;
  /** By step: the hash that it was done for. */
  private final Map<String, String> done = new TreeMap<>();
  private final Map<String, Operation> pending = new TreeMap<>();
  private HasMetadata resource;
  private List<Declaration> steps;
  private String stored;

  NoSidecar(Store store) {
    this.store = store;
  }

  @Override
  public Plan begin(HasMetadata resource, List<Declaration> steps, List<String> ignore, List<String> redo) throws IOException {
    this.resource = resource;
    this.steps = steps;
    try {
      // A cached copy may lack what the last pass stored.
      stored = store.read(resource);
    } catch (KubernetesClientException error) {
      throw new IOException(error.getMessage(), error);
    }
    if (stored == null) return new Plan("stale", null, 0, null, null, List.of(), List.of(), null, null);
    load();

    var abandoned = new TreeMap<>(pending);
    var owed = new ArrayList<Owed>();
    for (var step : steps) {
      var name = step.name();
      if (resource.isMarkedForDeletion() || hash(name).equals(done.get(name))) continue;
      var resumed = pending.containsKey(name) && pending.get(name).hash().equals(hash(name));
      owed.add(Owed.unplanned(name, resumed ? abandoned.remove(name).id() : null));
    }
    var unfinished = abandoned.values().stream().map(started -> new Unfinished(null, null, started.id(), null));
    return Plan.local(resource, "local", owed, unfinished.toList(), null);
  }

  @Override
  public Reply finish(Report report) throws IOException {
    var succeeded = report.outcome().equals("succeeded");
    for (var name : succeeded ? steps.stream().map(Declaration::name).toList() : report.done()) {
      done.put(name, hash(name));
      pending.remove(name);
    }
    for (var name : Objects.requireNonNullElse(report.redo(), List.<String>of())) {
      done.remove(name);
      pending.remove(name);
    }
    var step = Objects.toString(report.step(), CLEAN_UP);
    if (succeeded) pending.clear();
    else if ("".equals(report.progress())) pending.remove(step);
    else if (report.progress() != null) pending.put(step, new Operation(report.progress(), hash(step)));
    if (!(succeeded && resource.isMarkedForDeletion())) save();
    return new Reply(null, 0);
  }

  private void load() {
    try {
      var memory = JSON.readTree(stored);
      memory.path("done").properties().forEach(step -> done.put(step.getKey(), step.getValue().asText()));
      for (var step : memory.path("pending").properties()) {
        pending.put(step.getKey(), new Operation(step.getValue().path("id").asText(), step.getValue().path("hash").asText()));
      }
    } catch (IOException unreadable) {
      // That only costs a run of each step.
    }
  }

  private void save() throws IOException {
    var memory = JSON.createObjectNode();
    for (var step : steps) {
      // While an operation is pending, no earlier step may start one again, or the work would never end.
      var kept = Step.NEVER.equals(step.resyncAfter()) || !pending.isEmpty();
      var hash = hash(step.name());
      if (kept && hash.equals(done.get(step.name()))) memory.withObject("/done").put(step.name(), hash);
    }
    pending.forEach((name, started) -> memory.withObject("/pending").putObject(name).put("id", started.id()).put("hash", started.hash()));
    var text = memory.toString();
    try {
      if (!text.equals(stored)) store.write(resource, text);
    } catch (KubernetesClientException error) {
      throw new IOException(error.getMessage(), error);
    }
    stored = text;
  }

  /** It covers the uid, so that a copy of the object and its annotations inherits nothing. */
  private String hash(String name) {
    var meta = resource.getMetadata();
    var parts = JSON.createArrayNode().add(meta.getUid()).add(meta.getGeneration());
    if (meta.getGeneration() == null) parts.add(JSON.<ObjectNode>valueToTree(resource).remove(List.of("metadata", "status")));
    for (var step : steps) if (step.name().equals(name)) parts.add(step.version()).add(new TreeMap<>(step.inputs()).toString());
    return UUID.nameUUIDFromBytes(parts.toString().getBytes(StandardCharsets.UTF_8)).toString();
  }
}
