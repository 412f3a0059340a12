package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/**
 * Plans one pass. Steps that allow a resync are owed in every pass, and the others only for a cause of their own.
 * What must outlast a restart is kept in an annotation.
 */
final class NoSidecar implements Planner {
  /** docs/reference/formats.md gives its content. */
  private static final String ANNOTATION = "kubectl-reconcile.dev/steps";
  private static final String WINDOW = "kubectl-reconcile.dev/window";
  private static final String CLEAN_UP = "";
  private static final String IN_DOUBT = "may have been done already: in the annotation " + ANNOTATION + ", change \"doubt\" to \"done\" or \"owed\"";
  private static final String HAS_WINDOW = "has a window, which needs the sidecar: remove the annotation " + WINDOW + " to let it run";

  private record Operation(String id, String hash) {}

  private final StoredObject<?> stored;
  private final Map<String, Declaration> steps = new HashMap<>();
  /** Of the steps that never resync or are disruptive. */
  private final Map<String, Map<String, String>> causes = new HashMap<>();
  private final Map<String, StepMemory> memories = new TreeMap<>();
  /** By step: the hash that it was done for. */
  private final Map<String, String> done = new TreeMap<>();
  private final Map<String, Operation> pending = new TreeMap<>();
  private final Set<String> planned = new HashSet<>();
  private HasMetadata resource;
  private HasMetadata live;
  private String text;
  /** Whether the memories were written for this object, and not copied from another. */
  private boolean isOwn;

  NoSidecar(StoredObject<?> stored) {
    this.stored = stored;
  }

  @Override
  public Plan begin(HasMetadata resource, List<Declaration> declared, List<String> ignore, List<String> redo) throws IOException {
    this.resource = resource;
    // A cached copy may lack what the last pass stored.
    live = stored.read();
    if (live == null || !workOf(live).equals(workOf(resource))) return Plan.withoutWork("stale");
    text = live.getMetadata().getAnnotations().getOrDefault(ANNOTATION, "{}");
    load();

    var owed = new ArrayList<Owed>();
    var held = new ArrayList<Held>();
    if (!resource.isMarkedForDeletion()) {
      for (var step : declared) plan(step, owed, held);
      // Once a status is written, only this tells a new object from one that was worked on before.
      save();
    }
    var abandoned = new TreeMap<>(pending);
    for (var step : owed) if (step.progress() != null) abandoned.remove(step.name());
    var cleanUp = abandoned.remove(CLEAN_UP);
    var unfinished = abandoned.values().stream().map(started -> new Unfinished(null, null, null, started.id(), null, 0));
    return Plan.local(resource, owed, held, unfinished.toList(), cleanUp == null ? null : cleanUp.id());
  }

  /** Stores that the step has begun on a new cause. */
  void aboutToRun(String name) throws IOException {
    var old = memories.get(name);
    if (!causes.containsKey(name) || (old != null && !old.hasNewCause(causes.get(name)))) return;
    memories.put(name, new StepMemory("owed", causes.get(name), old == null ? null : old.causes()));
    save();
  }

  @Override
  public Reply finish(Report report) throws IOException {
    var succeeded = report.outcome().equals("succeeded");
    for (var name : succeeded ? planned : report.done()) {
      settle(name, "done");
      done.put(name, hash(name));
    }
    for (var name : Objects.requireNonNullElse(report.redo(), List.<String>of())) {
      settle(name, "owed");
      done.remove(name);
      planned.add(name);
    }
    var step = Objects.toString(report.step(), CLEAN_UP);
    if (succeeded) pending.clear();
    else if ("".equals(report.progress())) pending.remove(step);
    else if (report.progress() != null) pending.put(step, new Operation(report.progress(), hash(step)));
    if (!(succeeded && resource.isMarkedForDeletion())) save();
    // Nothing here can mask an error's text, so it stays out of the status. A terminal one is not thrown, either.
    if (Boolean.TRUE.equals(report.terminal())) {
      LoggerFactory.getLogger(Steps.class).warn("{} {} is stalled: {}", resource.getKind(), resource.getMetadata().getName(), report.message());
    }
    return new Reply(null, 0, report.outcome().equals("pending") ? report.message() : null);
  }

  private void plan(Declaration step, List<Owed> owed, List<Held> held) throws IOException {
    var name = step.name();
    steps.put(name, step);
    var never = Step.NEVER.equals(step.resyncAfter());
    var state = never || step.disruptive() ? stateOf(step) : "done";
    var hasWindow = step.disruptive() && live.getMetadata().getAnnotations().containsKey(WINDOW);
    if (state.equals("done") && (never || hasWindow || matches(name, done.get(name)))) return;
    if (state.equals("doubt") && never && !step.doneIf()) held.add(new Held(name, "doubt", IN_DOUBT));
    else if (!state.equals("owed") && hasWindow) held.add(new Held(name, "window", HAS_WINDOW));
    else {
      planned.add(name);
      var check = step.doneIf() && (state.equals("doubt") || state.equals("added"));
      owed.add(Owed.unplanned(name, isResumed(name) ? pending.get(name).id() : null, check));
    }
  }

  /** A state of {@link StepMemory}; or changed, for a new cause; or added, by a release. */
  private String stateOf(Declaration step) throws IOException {
    var name = step.name();
    var old = memories.get(name);
    var now = StepMemory.causesOf(step, JSON.valueToTree(live), old);
    causes.put(name, now);
    if (old == null && isOwn) return "added";
    if (old == null) {
      var hasStatus = live.getMetadata().getManagedFields().stream().anyMatch(entry -> "status".equals(entry.getSubresource()));
      var isNew = text.equals("{}") && !hasStatus;
      old = new StepMemory(matches(name, done.get(name)) ? "done" : isNew || isResumed(name) ? "owed" : "doubt", now, null);
    }
    memories.put(name, old.recall(now));
    return old.hasNewCause(now) ? "changed" : memories.get(name).state();
  }

  private void settle(String name, String state) {
    if (causes.containsKey(name)) memories.put(name, new StepMemory(state, causes.get(name), null));
    pending.remove(name);
  }

  private void load() {
    try {
      var memory = JSON.readTree(text);
      memory.path("done").properties().forEach(step -> done.put(step.getKey(), step.getValue().asText()));
      for (var step : memory.path("pending").properties()) {
        pending.put(step.getKey(), new Operation(step.getValue().path("id").asText(), step.getValue().path("hash").asText()));
      }
      for (var step : memory.path("steps").properties()) memories.put(step.getKey(), JSON.treeToValue(step.getValue(), StepMemory.class));
      // People edit the annotation.
      isOwn =
          memory.path("uid").asText().equals(live.getMetadata().getUid())
              && memories.values().stream().allMatch(step -> step != null && step.causes() != null && Arrays.asList("done", "owed", "doubt").contains(step.state()));
    } catch (IOException unreadable) {
      // An annotation that cannot be read is a doubt.
    }
    if (!isOwn) memories.clear();
  }

  private void save() throws IOException {
    var memory = JSON.createObjectNode();
    if (!memories.isEmpty()) memory.put("uid", live.getMetadata().getUid()).set("steps", JSON.valueToTree(memories));
    for (var step : done.entrySet()) {
      // While an operation is pending, no earlier step may start one again, or the work would never end.
      if (!pending.isEmpty() && matches(step.getKey(), step.getValue())) memory.withObject("/done").put(step.getKey(), step.getValue());
    }
    pending.forEach((name, started) -> memory.withObject("/pending").putObject(name).put("id", started.id()).put("hash", started.hash()));
    if (!memory.toString().equals(text)) stored.annotate(ANNOTATION, memory.toString());
    text = memory.toString();
  }

  private boolean isResumed(String name) throws IOException {
    return pending.containsKey(name) && matches(name, pending.get(name).hash());
  }

  private String hash(String name) throws IOException {
    return causes.containsKey(name) ? StepMemory.hash(causes.get(name)) : revisionHash(name, false);
  }

  /** Format 1 hashed every step by the generation, and with its former inputs. */
  private boolean matches(String name, String hash) throws IOException {
    return hash(name).equals(hash) || revisionHash(name, true).equals(hash);
  }

  /** It covers the uid, so that a copy of the object and its annotations inherits nothing. */
  private String revisionHash(String name, boolean withFormerInputs) {
    var meta = resource.getMetadata();
    var parts = JSON.createArrayNode().add(meta.getUid()).add(meta.getGeneration());
    if (meta.getGeneration() == null) parts.add(JSON.<ObjectNode>valueToTree(resource).remove(List.of("metadata", "status")));
    var step = steps.get(name);
    if (step != null) {
      var inputs = new TreeMap<>(step.inputs());
      if (withFormerInputs) inputs.putAll(step.formerInputs());
      parts.add(step.version()).add(inputs.toString());
    }
    return UUID.nameUUIDFromBytes(parts.toString().getBytes(StandardCharsets.UTF_8)).toString();
  }

  /** The hashes are of the cluster's copy, so the steps must get one that has the same spec, labels and annotations. */
  private static List<Object> workOf(HasMetadata object) {
    var meta = object.getMetadata();
    var annotations = new HashMap<>(meta.getAnnotations());
    annotations.remove(ANNOTATION);
    return Arrays.asList(Objects.toString(meta.getGeneration(), meta.getResourceVersion()), meta.getLabels(), annotations);
  }
}
