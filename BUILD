load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "understudy",
    visibility = ["//visibility:public"],
    deps = ["//shells/cli"],
)

# Tests compare these pages with the machines and the options that the program has.
exports_files([
    "docs/architecture.md",
    "docs/options.md",
])
