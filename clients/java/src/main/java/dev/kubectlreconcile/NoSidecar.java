package dev.kubectlreconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Steps that allow a resync are owed again after every success, and the others once for each generation.
 * It remembers in this process only. After a restart, the Ready condition says whether a generation is done.
 */
final class NoSidecar implements Planner {
  /** The SDK gives an object to one thread at a time. */
  private static final class Memory {
    /** The uid and generation that the rest is about. */
    String revision;
    List<Declaration> steps;
    boolean deleting;
    /** By step: the inputs that it was done with. */
    final Map<String, Map<String, String>> done = new HashMap<>();
    /** By step. The clean-up's is under null. */
    final Map<String, String> progress = new HashMap<>();
  }

  private final Map<String, Memory> objects = new ConcurrentHashMap<>();

  @Override
  public Plan begin(HasMetadata resource, List<Declaration> steps, List<String> ignore, List<String> redo) {
    var meta = resource.getMetadata();
    var key = meta.getNamespace() + "/" + meta.getName();
    var revision = meta.getUid() + " " + Objects.toString(meta.getGeneration(), meta.getResourceVersion());
    var memory = objects.computeIfAbsent(key, absent -> new Memory());
    if (!revision.equals(memory.revision)) {
      memory.revision = revision;
      memory.done.clear();
      memory.progress.clear();
      if (StatusWriter.isReady(resource)) {
        for (var step : steps) if (runsOnce(step)) memory.done.put(step.name(), step.inputs());
      }
    }
    memory.steps = steps;
    memory.deleting = resource.isMarkedForDeletion();
    var owed =
        steps.stream()
            .filter(step -> !step.inputs().equals(memory.done.get(step.name())))
            .map(step -> Owed.unplanned(step.name(), memory.progress.get(step.name())));
    return Plan.local(resource, key, owed.toList(), List.of(), memory.progress.get(null));
  }

  @Override
  public Reply finish(Report report) {
    var memory = objects.get(report.attempt());
    var succeeded = report.outcome().equals("succeeded");
    for (var step : memory.steps) {
      var completed = succeeded || report.done().contains(step.name());
      var redone = report.redo() != null && report.redo().contains(step.name());
      if (completed) memory.progress.remove(step.name());
      if (redone || (succeeded && !runsOnce(step))) memory.done.remove(step.name());
      else if (completed) memory.done.put(step.name(), step.inputs());
    }
    if (succeeded) memory.progress.clear();
    if (report.progress() != null) memory.progress.put(report.step(), report.progress().isEmpty() ? null : report.progress());
    if (succeeded && memory.deleting) objects.remove(report.attempt());
    return new Reply(null, 0);
  }

  private static boolean runsOnce(Declaration step) {
    return Step.NEVER.equals(step.resyncAfter());
  }
}
