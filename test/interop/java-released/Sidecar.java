package com.example.bucket;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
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

/** The sidecar's API. Nothing here is particular to Buckets. */
public final class Sidecar {
  static final ObjectMapper JSON = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  // About 3 s in all, which covers a restart of the sidecar. Past that, the SDK's retry takes over.
  private static final long[] RETRY_DELAYS_MS = {100, 200, 400, 800, 1600};
  // Three missed heartbeats.
  private static final Timeout SILENCE = Timeout.ofSeconds(35);
  // The SDK's 50 reconciler threads, and the streams.
  private static final int CONNECTIONS = 64;

  private final String baseUrl;
  private final CloseableHttpClient http;

  public Sidecar() {
    this(System.getenv("RECONCILE_SIDECAR_ADDRESS"));
  }

  /** The address is HOST:PORT or unix:PATH. Null or empty means 127.0.0.1:9876. */
  public Sidecar(String address) {
    if (address == null || address.isEmpty()) address = "127.0.0.1:9876";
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

  /** If this throws, fail the reconcile: never work without a plan. */
  public Plan begin(HasMetadata resource) throws IOException, InterruptedException {
    var object =
        Map.of("apiVersion", resource.getApiVersion(), "kind", resource.getKind(), "metadata", resource.getMetadata());
    try {
      return JSON.treeToValue(post("/v1/begin", Map.of("object", object)), Plan.class);
    } catch (IOException error) {
      var what = error instanceof HttpResponseException ? "refused by" : "no answer from";
      var name = resource.getKind() + " " + resource.getMetadata().getName();
      throw new IOException("%s: %s the sidecar (%s)".formatted(name, what, error.getMessage()), error);
    }
  }

  /** False when later work has replaced the attempt: reconcile again. */
  public boolean finish(Plan plan, String outcome, String message) throws IOException, InterruptedException {
    var report = JSON.createObjectNode().put("attempt", plan.attempt()).put("outcome", outcome);
    try {
      post("/v1/finish", message == null ? report : report.put("message", message));
      return true;
    } catch (HttpResponseException refusal) {
      if (refusal.getStatusCode() != 409) throw refusal;
      return false;
    }
  }

  /** Passes on every line, heartbeats too, until the stream ends or stalls, or the listener throws. */
  public void follow(String resource, Consumer<JsonNode> listener) throws IOException {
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
  private JsonNode post(String path, Object body) throws IOException, InterruptedException {
    for (int tries = 0; ; tries++) {
      var request = new HttpPost(baseUrl + path);
      request.setEntity(new ByteArrayEntity(JSON.writeValueAsBytes(body), ContentType.APPLICATION_JSON));
      try {
        return http.execute(request, response -> JSON.readTree(check(response).getEntity().getContent()));
      } catch (IOException error) {
        var permanent = error instanceof HttpResponseException refusal && refusal.getStatusCode() < 500;
        if (permanent || tries == RETRY_DELAYS_MS.length) throw error;
        Thread.sleep(RETRY_DELAYS_MS[tries]);
      }
    }
  }

  private static ClassicHttpResponse check(ClassicHttpResponse response) throws IOException {
    if (response.getCode() == 200) return response;
    var message = JSON.readTree(response.getEntity().getContent()).at("/error/message").asText();
    throw new HttpResponseException(response.getCode(), message);
  }
}
