# `make dist` builds these in dist/, and publishes nothing.
version: 2
project_name: rein

before:
  hooks:
    - sh -c "mkdir -p .tools && tools/licences > .tools/THIRD-PARTY"

builds:
  - main: ./cmd/rein
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# With no tag, the version says which commit it is, and whether the checkout had changes.
snapshot:
  version_template: >-
    {{ if eq .Summary .Tag }}{{ .Version }}{{ else }}0.0.0+g{{ .ShortCommit }}{{ if .IsGitDirty }}.dirty{{ end }}{{ end }}

archives:
  - wrap_in_directory: true
    files: # The manual links to the library and the examples.
      - "*.md"
      - LICENSE
      - docs
      - examples
      - library/flows
      - library/roles
      - library/prices.yaml
      - {src: .tools/THIRD-PARTY, strip_parent: true}

nfpms:
  - formats: [deb]
    file_name_template: "rein_{{ .Version }}_{{ .Arch }}"
    maintainer: '{{ envOrDefault "MAINTAINER" "rein" }}'
    section: devel
    priority: optional
    license: Apache-2.0
    recommends: ["git (>= 1:2.38)"]
    description: |-
      runs multi-step AI-agent workflows
      It checks a flow before it costs anything, holds it to a budget and to its
      own promises, records what happened, and resumes where it fell.
    contents:
      - {src: LICENSE, dst: /usr/share/doc/rein/copyright}
      - {src: "*.md", dst: /usr/share/doc/rein/}
      - {src: .tools/THIRD-PARTY, dst: /usr/share/doc/rein/THIRD-PARTY}
      - {src: docs, dst: /usr/share/doc/rein/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/rein/examples, type: tree}
      - {src: library/flows, dst: /usr/share/doc/rein/library/flows, type: tree}
      - {src: library/roles, dst: /usr/share/doc/rein/library/roles, type: tree}
      - {src: library/prices.yaml, dst: /usr/share/doc/rein/library/prices.yaml}

checksum:
  name_template: SHA256SUMS

release:
  disable: true
