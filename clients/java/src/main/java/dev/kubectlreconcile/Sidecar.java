package dev.kubectlreconcile;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hc.client5.http.HttpResponseException;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.impl.routing.DefaultRoutePlanner;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.util.Timeout;

/** HTTP to the sidecar. */
final class Sidecar implements Planner {
  private record Begin(Object object, List<Declaration> steps, List<String> ignore, List<String> redo) {}

  private static final ObjectMapper JSON = Views.JSON.copy().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);
  // About 3 s in all, which covers a restart of the sidecar. Past that, the SDK's retry takes over.
  private static final long[] RETRY_DELAYS_MS = {100, 200, 400, 800, 1600};
  // Three missed heartbeats.
  private static final Timeout SILENCE = Timeout.ofSeconds(35);
  // The SDK's 50 reconciler threads, and the streams.
  private static final int CONNECTIONS = 64;

  private final String address;
  private final String baseUrl;
  private final CloseableHttpClient http;

  /** The address is HOST:PORT or unix:PATH. Null or empty means 127.0.0.1:9876. */
  Sidecar(String address) {
    if (address == null || address.isEmpty()) address = "127.0.0.1:9876";
    this.address = address;
    var config = RequestConfig.custom().setResponseTimeout(SILENCE);
    if (address.startsWith("unix:")) {
      config.setUnixDomainSocket(Path.of(address.substring("unix:".length())));
      baseUrl = "http://localhost";
    } else if (address.matches("[^/]+:\\d+")) {
      baseUrl = "http://" + address;
    } else {
      throw new IllegalArgumentException(address + " is not a sidecar address: use HOST:PORT or unix:PATH");
    }
    var pool = PoolingHttpClientConnectionManagerBuilder.create().setMaxConnTotal(CONNECTIONS);
    http =
        HttpClients.custom()
            .setConnectionManager(pool.setMaxConnPerRoute(CONNECTIONS).build())
            .setDefaultRequestConfig(config.build())
            // This planner knows no proxy.
            .setRoutePlanner(new DefaultRoutePlanner(null))
            .disableAutomaticRetries()
            .build();
  }

  @Override
  public Plan begin(HasMetadata resource, List<Declaration> steps, List<String> ignore, List<String> redo) throws IOException {
    var metadata = resource.getMetadata().toBuilder().withManagedFields(List.of()).build();
    var object = Map.of("apiVersion", resource.getApiVersion(), "kind", resource.getKind(), "metadata", metadata);
    return JSON.treeToValue(post("/v1/begin", new Begin(object, steps, ignore, redo)), Plan.class);
  }

  @Override
  public Reply finish(Report report) throws IOException {
    return JSON.treeToValue(post("/v1/finish", report), Reply.class);
  }

  /** Passes on every line, heartbeats too, until the stream ends or stalls, or the listener throws. */
  void follow(String resource, Consumer<JsonNode> listener) throws IOException {
    var request = new HttpGet(baseUrl + "/v1/changes?resource=" + URLEncoder.encode(resource, StandardCharsets.UTF_8));
    http.execute(
        request,
        response -> {
          try {
            check(response);
            JSON.readerFor(JsonNode.class).<JsonNode>readValues(response.getEntity().getContent())
                .forEachRemaining(listener);
            return null;
          } finally {
            // Closing would first read the endless body to its end.
            request.cancel();
          }
        });
  }

  /** Both calls are safe to repeat, so a lost reply is retried too. */
  private JsonNode post(String path, Object body) throws IOException {
    for (int tries = 0; ; tries++) {
      var request = new HttpPost(baseUrl + path);
      request.setEntity(new ByteArrayEntity(JSON.writeValueAsBytes(body), ContentType.APPLICATION_JSON));
      try {
        return http.execute(request, response -> JSON.readTree(check(withHolds(response)).getEntity().getContent()));
      } catch (HttpResponseException refusal) {
        if (refusal.getStatusCode() == 409) throw new Attempt.Superseded();
        if (refusal.getStatusCode() < 500 || !pause(tries)) {
          throw new IOException("the sidecar answered %d: %s".formatted(refusal.getStatusCode(), refusal.getReasonPhrase()));
        }
      } catch (IOException error) {
        if (pause(tries)) continue;
        throw new IOException(
            "no answer from the sidecar at %s (%s): check that it runs, and its --listen".formatted(address, error.getMessage()), error);
      }
    }
  }

  /** False when there is to be no further try. */
  private static boolean pause(int tries) {
    if (tries == RETRY_DELAYS_MS.length) return false;
    try {
      Thread.sleep(RETRY_DELAYS_MS[tries]);
      return true;
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** A sidecar with no holds would run a step that must not be repeated, or one that its window forbids. */
  private static ClassicHttpResponse withHolds(ClassicHttpResponse response) throws IOException {
    var features = response.getFirstHeader("Reconcile-Features");
    if (response.getCode() > 400 || (features != null && features.getValue().contains("holds"))) return response;
    throw new HttpResponseException(400, "it is too old for this library, so upgrade its image");
  }

  private static ClassicHttpResponse check(ClassicHttpResponse response) throws IOException {
    if (response.getCode() == 200) return response;
    var message = JSON.readTree(response.getEntity().getContent()).at("/error/message").asText();
    throw new HttpResponseException(response.getCode(), message);
  }
}
