site_name: movecleaner
strict: true
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
            members_order: source
            merge_init_into_class: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Cleaning:
      - reading.md
      - download.md
      - deployments.md
      - cascade.md
      - detectors.md
      - quality.md
      - review.md
      - export.md
      - movebank.md
      - command.md
      - archives.md
  - Models:
      - argos.md
      - smoothing.md
      - roams.md
      - behaviour.md
      - light.md
  - Background:
      - accuracy.md
      - from_r.md
      - architecture.md
  - API:
      - api/tracks.md
      - api/detectors.md
      - api/models.md
      - api/light.md
