# Publishes to JSR when a version's tag is pushed. JSR trusts this workflow once the package is linked to the
# repository, so it needs no token.
name: Publish

on:
  push:
    tags: ["v*"]

jobs:
  publish:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: v2.9.x
      - name: Check that the tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - run: deno install --frozen
      - run: deno task test
      - run: deno publish
