site_name: movecleaner
strict: true
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [manual.css]
exclude_docs: |
  *.py
  __pycache__/
markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true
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
  - Getting started: index.md
  - questions.md
  - glossary.md
  - Cleaning a study:
      - reading.md
      - download.md
      - deployments.md
      - cascade.md
      - review.md
      - quality.md
      - running_study.md
      - export.md
      - movebank.md
  - Going further:
      - command.md
      - detectors.md
      - training.md
      - comparing.md
      - archives.md
  - Argos, light and models:
      - argos.md
      - smoothing.md
      - roams.md
      - behaviour.md
      - light.md
  - Lessons:
      - All lessons: lessons/index.md
      - lessons/getting_started.md
      - lessons/review_and_export.md
      - lessons/whole_study.md
      - lessons/weekly_downloads.md
      - lessons/blocks.md
      - lessons/comparing_detectors.md
      - lessons/sequential_scans.md
      - lessons/your_own_detector.md
      - lessons/argos.md
      - lessons/roams.md
      - lessons/behavioural_states.md
      - lessons/light_loggers.md
  - Background:
      - accuracy.md
      - model.md
      - from_r.md
      - architecture.md
  - Python reference:
      - api/tracks.md
      - api/detectors.md
      - api/models.md
      - api/light.md
