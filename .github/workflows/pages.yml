# Publishes the phone page, for use with `myai-relay --router-url`.
name: Pages

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}router.html
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci --ignore-scripts
      - run: node router/build.mjs --check
      - uses: actions/upload-pages-artifact@v3
        with:
          path: router/page
      - id: deploy
        uses: actions/deploy-pages@v4
