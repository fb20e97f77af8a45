load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_LINKOPTS")

cc_binary(
    name = "understudy",
    linkopts = HOT_PATH_LINKOPTS,
    visibility = ["//visibility:public"],
    deps = ["//shells/cli:main"],
)

# A test compares this page with the options that the program has.
exports_files(["docs/options.md"])
