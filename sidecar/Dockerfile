# From the repository's root:  docker build -f sidecar/Dockerfile -t reconcile-sidecar .
# BASE builds the image, and supplies its Node. It needs sh, ldd, node and npm; and either g++, make and python3, or apt-get to install them.
# Of the supported releases of Node, this one takes the least memory.
ARG BASE=node:24-slim

FROM ${BASE} AS build
RUN command -v g++ >/dev/null || { apt-get update && apt-get install -y --no-install-recommends g++ make python3; }
WORKDIR /src
COPY package.json package-lock.json ./
# Compiled from the locked source: the package's install script would download a binary that no checksum covers.
RUN npm ci --ignore-scripts && npm run --prefix node_modules/better-sqlite3 build-release
COPY . .
RUN npm run build \
  && mkdir -p /image/app \
  && cp -R --parents LICENSE package.json dist/reconcile-sidecar* dist/THIRD-PARTY-NOTICES.txt \
    node_modules/bindings node_modules/file-uri-to-path \
    node_modules/better-sqlite3/LICENSE node_modules/better-sqlite3/package.json \
    node_modules/better-sqlite3/lib node_modules/better-sqlite3/build/Release/better_sqlite3.node /image/app \
  && cd /image/app && node -e 'require("better-sqlite3")(":memory:")'
# Node and the libraries that it and the addon load, each at its own path, with whichever licences the base has.
RUN node=$(node -p process.execPath) \
  && libraries=$(ldd "$node" node_modules/better-sqlite3/build/Release/*.node | grep '(0x' | grep -o '/[^ ]*' | sort -u) \
  && licences=$(ls "${node%/bin/node}/LICENSE" /usr/share/doc/libc6/copyright /usr/share/doc/libstdc++6/copyright 2>/dev/null || true) \
  && for file in "$node" $libraries $licences; do install -D "$file" "/image$file" || exit; done \
  && mkdir -p /image/bin && ln -s "$node" /image/bin/node \
  && chmod -R a+rX /image && mkdir -m 1777 /image/tmp

# No shell and no package manager: the sidecar needs neither, and image scanners refuse both.
FROM scratch
COPY --from=build /image /
ENV PATH=/bin
# glibc keeps a heap for each thread, and V8 starts four. The sidecar has work for one beside its own.
ENV MALLOC_ARENA_MAX=1 NODE_OPTIONS=--v8-pool-size=1
# A number, so that the kubelet can tell that it is not root. Nothing is written outside --data-dir.
USER 65532:65532
ENTRYPOINT ["/bin/node", "/app/dist/reconcile-sidecar.js"]
