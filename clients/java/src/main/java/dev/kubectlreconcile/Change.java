package dev.kubectlreconcile;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;

/** One edit by a user. The op is add, remove, replace or move. */
public record Change(String path, String op, @JsonProperty("old") JsonNode oldValue, @JsonProperty("new") JsonNode newValue) {}
