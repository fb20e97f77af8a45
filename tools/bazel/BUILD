# Bazel glue: offline stand-ins, system libraries and the project's own rules.
