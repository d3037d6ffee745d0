export CGO_ENABLED := 0
# The same flags for the build, the linter and the tests, so that Go compiles each package once.
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath

VERSION = $(shell node -p 'require("./client/package.json").version')
PREFIX ?= $(HOME)/.local

.PHONY: build host agent standalone vsix install test race e2e extended lint generate bench dist clean

build: host agent vsix standalone

host:
	go build -ldflags='-s -w' -o dist/myai-relay ./cmd/myai-relay

agent: node_modules
	node client/cli/build.mjs

standalone: agent
	node release/standalone.mjs

vsix: node_modules
	npm run --silent --workspace vscode_extension package

# The host hands out the extension that lies beside it, so the three files share a folder.
install: build
	install -d "$(PREFIX)/lib/myai-relay" "$(PREFIX)/bin"
	install dist/myai-relay "$(PREFIX)/lib/myai-relay/myai-relay"
	install dist/myai-agent-standalone "$(PREFIX)/lib/myai-relay/myai-agent"
	install -m 644 dist/myai-relay.vsix "$(PREFIX)/lib/myai-relay/myai-relay.vsix"
	ln -sf ../lib/myai-relay/myai-relay ../lib/myai-relay/myai-agent "$(PREFIX)/bin"

node_modules: package-lock.json
	npm ci
	touch $@

# Needs only Go, Node and git. The tests of the sandbox also need bubblewrap and socat.
test: host standalone
	go test ./...
	npx vitest run --project unit --project system --maxWorkers=3
	@{ command -v socat && command -v nsenter && bwrap --unshare-all --ro-bind / / true; } >/dev/null 2>&1 || \
		echo "Skipped the tests of confined commands and of auto mode: no sandbox starts here. See docs/sandbox.md."

# The race detector needs a C compiler.
race: export CGO_ENABLED := 1
race:
	go test -race ./...

# Needs Chromium, sshd, VS Code, Ollama and ntfy: .ci/install gets them.
e2e: build
	npx vitest run --project e2e

# The slow tests that do not fit in .ci/run. `.ci/install extended` gets what they need.
extended: build
	npx vitest run --project extended

# golangci-lint's shared cache would report the files of another checkout.
lint: node_modules
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/golangci-lint" golangci-lint run
	npx biome ci
	npx tsc

# Rewrites the generated files that are committed.
generate: node_modules
	go generate ./...
	node router/build.mjs

# Linux only. bench/run has more.
bench:
	bench/run peers link load

# Writes all that a release holds to dist/release. Needs GoReleaser.
dist: agent vsix
	rm -rf dist/release
	mkdir dist/release
	node release/stage.mjs
	node release/standalone.mjs --all
	npm pack --silent --pack-destination dist/release ./dist/stage/myai-agent
	cp dist/myai-relay.vsix dist/release/myai-relay-$(VERSION).vsix
	VERSION=$(VERSION) goreleaser release --snapshot --clean
	mv dist/goreleaser/*.tar.gz dist/goreleaser/*.zip dist/goreleaser/checksums.txt dist/release

clean:
	rm -rf dist
