export CGO_ENABLED := 0

.PHONY: build host agent vsix test e2e lint generate clean

build: host agent vsix

host:
	go build -trimpath -ldflags='-s -w' -o dist/myai-relay ./cmd/myai-relay

agent: node_modules
	node client/cli/build.mjs

vsix: node_modules
	npm run --silent --workspace vscode_extension package

node_modules: package-lock.json
	npm ci
	touch $@

# Needs only Go, Node and git.
test: host agent
	go test ./...
	npx vitest run --project unit --project system

# Needs Chromium, sshd, VS Code, Ollama and ntfy: .ci/install gets them.
e2e: build
	npx vitest run --project e2e

lint: node_modules
	golangci-lint run
	npx biome ci
	npx tsc

# Rewrites the generated files that are committed.
generate: node_modules
	go generate ./...
	node router/build.mjs

clean:
	rm -rf dist
