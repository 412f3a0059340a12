package dev.kubectlreconcile;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Map;

/** The type of status.lastApplied. */
@JsonIgnoreProperties(ignoreUnknown = true)
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Stamp(
    String hash,
    Long generation,
    String evidence,
    Map<String, String> fields,
    String state,
    Long observedGeneration,
    String trigger) {}
