package dev.kubectlreconcile;

import static dev.kubectlreconcile.Views.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The values of steps' inputs. */
final class Inputs {
  /** The protocol's value for an input that cannot be read. */
  static final String UNREADABLE = "unreadable";

  /** The former value, or null, is what an operator that followed the resourceVersion would send, so that moving from that runs nothing. */
  record Value(String value, String former) {}

  record Unread(String input, Exception error) {}

  private Inputs() {}

  /**
   * A digest of the object without its metadata. It is stored where more people can read it than can read a Secret.
   * The key is the object's random uid, which is stored nowhere, so they cannot test a guess against it.
   * The value also identifies the key, so that the sidecar can tell an object that was made again from one that was edited.
   */
  static Value contentOf(HasMetadata other) throws IOException, GeneralSecurityException {
    if (other == null) return new Value("", null);
    var meta = other.getMetadata();
    var version = Objects.toString(meta.getResourceVersion(), "");
    var content = JSON.<ObjectNode>valueToTree(other).remove(List.of("apiVersion", "kind", "metadata", "immutable"));
    // A digest with no key could be guessed, and a watch of metadata alone has no content.
    if (meta.getUid() == null || content.isEmpty()) return new Value(version, null);
    var digest = Mac.getInstance("HmacSHA256");
    var key = meta.getUid().getBytes(UTF_8);
    digest.init(new SecretKeySpec(key, digest.getAlgorithm()));
    var hex = HexFormat.of();
    var keyId = hex.formatHex(MessageDigest.getInstance("SHA-256").digest(key), 0, 4);
    return new Value(String.join(":", "keyed", meta.getName(), keyId, hex.formatHex(digest.doFinal(sortedJson(content)), 0, 16)), version);
  }

  static byte[] sortedJson(Object value) throws IOException {
    return JSON.writer(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS).writeValueAsBytes(JSON.convertValue(value, Object.class));
  }
}
