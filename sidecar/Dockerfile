# From the repository's root:  docker build -f sidecar/Dockerfile -t reconcile-sidecar .
# BASE needs sh, node and npm; and either g++, make and python3, or apt-get to install them.
ARG BASE=node:26-slim

# The same base builds and runs, so that the SQLite addon meets the Node and libc that it was compiled for.
FROM ${BASE} AS build
RUN command -v g++ >/dev/null || { apt-get update && apt-get install -y --no-install-recommends g++ make python3; }
WORKDIR /src
COPY package.json package-lock.json ./
# Compiled from the locked source: the package's install script would download a binary that no checksum covers.
RUN npm ci --ignore-scripts && npm run --prefix node_modules/better-sqlite3 build-release
COPY . .
RUN npm run build \
  && mkdir /app \
  && cp -R --parents LICENSE package.json dist/reconcile-sidecar* dist/THIRD-PARTY-NOTICES.txt \
    node_modules/bindings node_modules/file-uri-to-path \
    node_modules/better-sqlite3/LICENSE node_modules/better-sqlite3/package.json \
    node_modules/better-sqlite3/lib node_modules/better-sqlite3/build/Release/better_sqlite3.node /app \
  && chmod -R a+rX /app \
  && cd /app && node -e 'require("better-sqlite3")(":memory:")'

FROM ${BASE}
COPY --from=build /app /app
# A number, so that the kubelet can tell that it is not root. Nothing is written outside --data-dir.
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/reconcile-sidecar.js"]
