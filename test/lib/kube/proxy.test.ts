import test from "ava";
import { chooseProxy } from "../../../lib/kube/http/proxy.ts";

const choose = (server: string, env: NodeJS.ProcessEnv, proxyUrl?: string) =>
  chooseProxy(new URL(server), proxyUrl, env)?.href;

for (const [NO_PROXY, server, proxied] of [
  ["", "api.example.com", true],
  ["", "localhost:6443", false],
  ["", "127.0.0.2", false],
  ["", "[::1]:6443", false],
  ["*", "api.example.com", false],
  ["example.com", "example.com", false],
  ["other.test, EXAMPLE.com", "api.example.com", false],
  ["example.com", "badexample.com", true],
  [".example.com", "example.com", true],
  ["*.example.com", "api.example.com", false],
  ["example.com:443", "example.com", false],
  ["example.com:443", "example.com:6443", true],
  ["192.0.2.0/24", "192.0.2.7:6443", false],
  ["192.0.2.0/24", "198.51.100.7", true],
  ["192.0.2.0/99,192.0.2.0/,2.7", "192.0.2.7", true],
  ["192.0.2.7:6443", "192.0.2.7:6443", false],
  ["2001:db8::/32", "[2001:db8::1]", false],
  ["[2001:db8:0::1]:443", "[2001:db8::1]", false],
] as const) {
  test(`with NO_PROXY="${NO_PROXY}", ${server} is ${proxied ? "proxied" : "direct"}`, (t) => {
    t.is(
      choose(`https://${server}`, { HTTPS_PROXY: "proxy.test:3128", NO_PROXY }),
      proxied ? "http://proxy.test:3128/" : undefined,
    );
  });
}

test("the variable follows the server's scheme, in either letter case", (t) => {
  t.is(choose("https://a.test", { https_proxy: "http://p.test" }), "http://p.test/");
  t.is(choose("https://a.test", { HTTP_PROXY: "http://p.test" }), undefined);
  t.is(choose("http://a.test", { HTTP_PROXY: "http://p.test" }), "http://p.test/");
});

test("proxy-url wins over the environment, even for loopback", (t) => {
  t.is(
    choose("https://127.0.0.1", { HTTPS_PROXY: "http://p.test", NO_PROXY: "*" }, "http://q.test"),
    "http://q.test/",
  );
});

test("a proxy of another scheme is refused, and not quoted", (t) => {
  t.throws(() => choose("https://a.test", {}, "ftp://me:hunter2@p.test"), {
    message: /^(?!.*hunter2).*socks5/,
  });
});
