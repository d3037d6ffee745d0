# Publishes the phone page, for use with `myai-relay --router-url`.
name: Pages

# By default GitHub lets only the main branch deploy, not a tag. A run that follows another counts as main's.
on:
  workflow_run:
    workflows: [Release]
    types: [completed]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (github.event.workflow_run.event == 'push' && github.event.workflow_run.conclusion == 'success')
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}router.html
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.workflow_run.head_sha }}
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm ci --ignore-scripts
      - run: node router/build.mjs --check
      - uses: actions/upload-pages-artifact@v5
        with:
          path: router/page
      - id: deploy
        uses: actions/deploy-pages@v5
