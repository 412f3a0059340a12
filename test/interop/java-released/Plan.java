package com.example.bucket;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;

/** The answer to {@link Sidecar#begin}. What to apply is the caller's own object. */
public record Plan(
    String action,
    String attempt,
    List<String> reasons,
    JsonNode previous,
    String previousApiVersion,
    List<Change> changes,
    List<String> groups,
    List<Unfinished> unfinished,
    String progress) {

  public record Change(String path, String op, JsonNode old, @JsonProperty("new") JsonNode value) {}

  public record Unfinished(JsonNode view, String apiVersion, String outcome, String progress) {}

  public boolean hasWork() {
    return attempt != null;
  }

  /** The applied spec and the unfinished ones. A spec in the shape of another API version throws. */
  public <S> List<S> earlierSpecs(String apiVersion, Class<S> type) {
    var specs = new ArrayList<S>();
    if (previous != null && !previous.isNull()) specs.add(spec(previous, previousApiVersion, apiVersion, type));
    for (var other : unfinished) specs.add(spec(other.view(), other.apiVersion(), apiVersion, type));
    return specs;
  }

  private static <S> S spec(JsonNode view, String has, String wanted, Class<S> type) {
    if (!wanted.equals(has)) {
      throw new IllegalStateException(
          "an earlier spec has the shape of %s, not %s: convert it from the plan's JSON".formatted(has, wanted));
    }
    return Sidecar.JSON.convertValue(view.get("spec"), type);
  }
}
