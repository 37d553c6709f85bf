# Build with: mkdocs build --strict -f .mkdocs.yml
site_name: skprob
site_description: scikit-learn estimators that predict a distribution for each row

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

nav:
  - Getting started: index.md
  - Guide:
      - Which family for which target: families.md
      - Censored and missing targets: censoring.md
      - From likelihood to loss: likelihood.md
      - Checking a model: checking.md
      - Explaining a model: explaining.md
      - Forecasting and unfamiliar rows: forecasting.md
      - Monotonic and smooth predictions: monotonic.md
      - How tables are read: tables.md
      - Working with scikit-learn: scikit-learn.md
      - Big data: big-data.md
      - Storing models: storing.md
      - Upgrading from 0.1.0: upgrading.md
      - Coming from NGBoost or MLPRegressor: migrating.md
      - Adding a family: adding-a-family.md
      - Examples: examples.md
      - Limits: limits.md
      - Benchmarks: benchmarks.md
  - API reference:
      - Estimators: api/estimators.md
      - Distributions: api/distributions.md
      - Families: api/families.md
      - Metrics: api/metrics.md
      - Information: api/information.md
      - Inspection: api/inspection.md
      - Plots: api/plot.md
  - Architecture: architecture.md

exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            extensions: [docs/api/docstrings.py]
            filters: ["!^_"]
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
