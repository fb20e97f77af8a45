# Bazel glue: offline stand-ins, system libraries and the project's own rules.

config_setting(
    name = "lto",
    define_values = {"lto": "on"},
    values = {"compilation_mode": "opt"},
    visibility = ["//visibility:public"],
)
