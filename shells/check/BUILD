# Looks at a server, for `check` and `publish`.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "check",
    srcs = [
        "checkup.cc",
        "conversation.cc",
        "interview.cc",
        "survey.cc",
    ],
    hdrs = [
        "checkup.h",
        "conversation.h",
        "interview.h",
        "survey.h",
    ],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/mcp",
        "//core/wire",
        "//shells/config",
        "//shells/platform",
        "//shells/process",
        "//shells/remote",
        "//shells/secrets",
        "//shells/supervisor",
    ],
)
