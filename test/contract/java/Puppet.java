import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubectlreconcile.PendingException;
import dev.kubectlreconcile.StepRun;
import dev.kubectlreconcile.Steps;
import dev.kubectlreconcile.StepsStatus;
import dev.kubectlreconcile.TerminalException;
import dev.kubectlreconcile.WaitingException;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An operator on the Java library that does what driver.ts tells it to. It stands in for the SDK too. */
public final class Puppet {
  public record Spec(String name, Integer size, List<Map<String, String>> users) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  public static class Status extends StepsStatus {
    public String role;
    public String pruned;
    // The CRD requires these two.
    public boolean provisioned;
    public List<String> schemas;
  }

  @Group("contract.example.com")
  @Version("v1")
  public static class Thing extends CustomResource<Spec, Status> implements Namespaced {}

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final KubernetesClient CLUSTER = new KubernetesClientBuilder().build();
  private static String address;

  public static void main(String[] args) throws Exception {
    address = args[0];
    // An operator lives for as long as its declaration stays the same.
    var operators = new HashMap<JsonNode, Steps<Thing>>();
    for (Map<String, Object> ending = Map.of(); ; Thread.interrupted()) {
      var order = (ObjectNode) ask("/next", ending);
      var thing = JSON.treeToValue(order.remove("object"), Thing.class);
      var steps = operators.computeIfAbsent(order, Puppet::declare);
      try {
        ending = Map.of("requeue", reconcile(steps, thing, order.get("conditions").asBoolean()));
      } catch (Exception error) {
        ending = Map.of("error", error.toString());
      }
    }
  }

  /** Whether to requeue. */
  @SuppressWarnings("unchecked")
  private static boolean reconcile(Steps<Thing> steps, Thing thing, boolean conditions) throws Exception {
    var answers = Map.of("getClient", CLUSTER, "getRetryInfo", Optional.empty());
    var context = (Context<Thing>) Proxy.newProxyInstance(
        Context.class.getClassLoader(), new Class<?>[] {Context.class}, (self, method, args) -> answers.get(method.getName()));
    if (!conditions) return !steps.run(thing, context).requeueAfter().isZero();
    if (!thing.isMarkedForDeletion()) return steps.reconcile(thing, context).getScheduleDelay().isPresent();
    var control = steps.cleanup(thing, context);
    if (control.isRemoveFinalizer()) {
      thing.getMetadata().setFinalizers(List.of());
      CLUSTER.resource(thing).update();
    }
    return control.getScheduleDelay().isPresent();
  }

  private static Steps<Thing> declare(JsonNode order) {
    var steps = order.get("sidecar").asBoolean() ? Steps.of(Thing.class, address) : Steps.allowNoSidecar(Thing.class);
    for (var each : order.get("steps")) {
      var name = each.get("name").asText();
      var step = steps.step(name, (thing, run) -> obey("run " + name, thing, run, List.of()));
      for (var path : each.path("on")) step.on(path.asText());
      if (each.has("version")) step.version(each.get("version").asText());
      if (each.has("always")) step.always();
      if (each.has("never")) step.neverResync();
      if (each.has("disruptive")) step.disruptive();
      if (each.has("doneIf")) step.doneIf((thing, context) -> obey("check " + name, thing, null, List.of()));
      if (each.has("input")) {
        step.inputFrom("secret", (thing, context) -> CLUSTER.secrets().inNamespace("default").withName(thing.getMetadata().getName()).require());
      }
    }
    steps.cleanUp((thing, earlier, context) -> obey("clean", thing, null, earlier.stream().map(old -> old.getSpec().name()).toList()));
    if (order.get("poll").asBoolean()) steps.poll((thing, id) -> obey("poll " + id, thing, null, List.of()));
    return steps;
  }

  private static boolean obey(String call, Thing thing, StepRun<Thing> run, List<String> earlier) throws IOException {
    var seen = new HashMap<String, Object>(Map.of("call", call, "earlier", earlier));
    if (run != null) seen.put("progress", run.progress());
    if (thing.getStatus() != null) seen.put("role", thing.getStatus().role);
    for (var action : ask("/call", seen)) {
      if (action.has("set")) JSON.updateValue(statusOf(thing), action.get("set"));
      if (action.has("condition")) {
        var conditions = new ArrayList<>(Optional.ofNullable(statusOf(thing).conditions).orElse(List.of()));
        conditions.add(new ConditionBuilder().withType(action.get("condition").asText()).withStatus("True").build());
        thing.getStatus().conditions = conditions;
      }
      if (action.has("update")) update(thing);
      if (action.has("redo")) run.redo(JSON.treeToValue(action.get("redo"), String[].class));
      if (action.has("stop")) Thread.currentThread().interrupt();
      if (action.has("fail")) throw new IOException(action.get("fail").asText());
      if (action.has("terminal")) throw new TerminalException(action.get("terminal").asText());
      if (action.has("pending")) throw new PendingException(action.get("pending").asText());
      if (action.has("waiting")) throw new WaitingException(action.get("waiting").asText());
      if (action.path("answer").asBoolean()) return true;
    }
    return false;
  }

  private static Status statusOf(Thing thing) {
    if (thing.getStatus() == null) thing.setStatus(new Status());
    return thing.getStatus();
  }

  private static void update(Thing thing) throws IOException {
    thing.getMetadata().setLabels(Map.of("updated", thing.getMetadata().getResourceVersion()));
    try {
      thing.setMetadata(CLUSTER.resource(thing).update().getMetadata());
    } catch (KubernetesClientException refused) {
      throw new IOException("conflict", refused);
    }
  }

  private static JsonNode ask(String path, Object question) throws IOException {
    var connection = URI.create("http://" + address + path).toURL().openConnection();
    connection.setDoOutput(true);
    JSON.writeValue(connection.getOutputStream(), question);
    return JSON.readTree(connection.getInputStream());
  }
}
