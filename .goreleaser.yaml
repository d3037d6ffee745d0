# Run through `make dist`, which first builds the other packages and sets VERSION.
version: 2
project_name: myai-relay
dist: dist/goreleaser

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/myai-relay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*.md
      - docs
      - src: dist/stage/THIRD-PARTY-NOTICES.txt
        strip_parent: true
      - src: dist/stage/{{ .Os }}_{{ .Arch }}/myai-agent*
        strip_parent: true
      # The host hands out the copy that lies beside it.
      - src: dist/myai-relay.vsix
        strip_parent: true

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/release/*

# The release workflow publishes, once the packages have passed their smoke tests.
release:
  disable: true
