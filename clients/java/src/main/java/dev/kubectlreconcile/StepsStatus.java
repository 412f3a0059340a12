package dev.kubectlreconcile;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;

/** The status that {@link Steps#reconcile} writes. Use it as your status type, or extend it. */
@JsonIgnoreProperties(ignoreUnknown = true)
@JsonInclude(JsonInclude.Include.NON_NULL)
public class StepsStatus {
  public Long observedGeneration;
  public List<Condition> conditions;
  public Stamp lastApplied;
}
