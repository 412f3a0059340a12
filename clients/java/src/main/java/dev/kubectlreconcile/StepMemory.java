package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * With no sidecar: what is remembered of a step that never resyncs or is disruptive. docs/reference/formats.md has the format.
 *
 * @param state done, owed or doubt
 * @param causes a hash for each path, input and the version. With one each, a release may name more or fewer and run nothing.
 * @param was the causes that the step was done for, before it began on the others; or null
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record StepMemory(String state, @JsonProperty("for") Map<String, String> causes, Map<String, String> was) {
  private static final String NAME = "[A-Za-z_][\\w-]*";
  private static final String QUOTED = "\"(?:[^\"\\\\]|\\\\.)*\"";
  private static final Pattern KEY = Pattern.compile("(%s|%s)=([\\w.:/@-]+|%2$s)".formatted(NAME, QUOTED));
  /** The groups are a field's name, a quoted name, a position, a star, and the keys of a list item. */
  private static final Pattern SEGMENT = Pattern.compile("\\.?(%s)|\\[(?:(%s)|(\\d+)|(\\*)|((?:,?%s)+))\\]".formatted(NAME, QUOTED, KEY));

  /** Whether the step has a new cause, and has not begun on it. */
  boolean hasNewCause(Map<String, String> now) {
    return !state.equals("owed") && differ(causes, now);
  }

  /** What to remember now. */
  StepMemory recall(Map<String, String> now) {
    if (hasNewCause(now)) return this;
    var isTakenBack = differ(causes, now) && was != null && !differ(was, now);
    return isTakenBack ? new StepMemory("doubt", now, null) : new StepMemory(state, now, was);
  }

  /** An input that cannot be read keeps the hash that it had. */
  static Map<String, String> causesOf(Planner.Declaration step, JsonNode object, StepMemory old) throws IOException {
    var uid = object.at("/metadata/uid").asText();
    var now = new TreeMap<>(Map.of("version", hash(List.of(uid, Objects.toString(step.version(), "")))));
    for (var path : step.on()) {
      if (!SEGMENT.matcher(path).replaceAll("").isEmpty()) {
        throw new IOException("the step %s cannot use the path %s: write it like spec.users[name=alice].role".formatted(step.name(), path));
      }
      now.put(path, hash(List.of(uid, valuesAt(object, SEGMENT.matcher(path).results().toList()))));
    }
    for (var input : step.inputs().entrySet()) {
      var cause = "input " + input.getKey();
      if (!input.getValue().equals(Inputs.UNREADABLE)) now.put(cause, hash(List.of(uid, input.getValue())));
      else if (old != null && old.causes.containsKey(cause)) now.put(cause, old.causes.get(cause));
    }
    return now;
  }

  static String hash(Object value) throws IOException {
    return Long.toHexString(UUID.nameUUIDFromBytes(Inputs.sortedJson(value)).getLeastSignificantBits());
  }

  private static boolean differ(Map<String, String> old, Map<String, String> now) {
    return now.keySet().stream().anyMatch(cause -> old.containsKey(cause) && !now.get(cause).equals(old.get(cause)));
  }

  private static List<Object> valuesAt(JsonNode value, List<MatchResult> segments) throws IOException {
    if (segments.isEmpty()) return List.of(value);
    var segment = segments.get(0);
    var rest = segments.subList(1, segments.size());
    var isAny = segment.group(4) != null;
    var name = segment.group(2) != null ? unquote(segment.group(2)) : segment.group(1);
    var within = new TreeMap<String, Object>();
    for (var field : value.properties()) {
      var values = isAny || field.getKey().equals(name) ? valuesAt(field.getValue(), rest) : List.of();
      if (!values.isEmpty()) within.put(field.getKey(), values);
    }
    var found = new ArrayList<Object>();
    if (!within.isEmpty()) found.add(within);
    for (int index = 0; value.isArray() && index < value.size(); index++) {
      var item = value.get(index);
      if (isAny || String.valueOf(index).equals(segment.group(3)) || hasKeys(item, segment.group(5))) found.addAll(valuesAt(item, rest));
    }
    return found;
  }

  private static boolean hasKeys(JsonNode item, String keys) throws IOException {
    if (keys == null) return false;
    for (var pair : KEY.matcher(keys).results().toList()) {
      if (!item.path(unquote(pair.group(1))).asText().equals(unquote(pair.group(2)))) return false;
    }
    return true;
  }

  private static String unquote(String word) throws IOException {
    return word.startsWith("\"") ? JSON.readValue(word, String.class) : word;
  }
}
