package dev.kubectlreconcile;

import java.util.List;

/** One call of finish. The outcome is succeeded, failed or pending, and every other part may be null. */
public record Report(
    String attempt,
    String outcome,
    String step,
    String message,
    String progress,
    Boolean terminal,
    List<String> done,
    List<String> redo,
    Boolean waiting,
    List<String> uncleaned) {}
