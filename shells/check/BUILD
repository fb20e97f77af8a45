# Looks at a server, for `check` and `publish`.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//shells/cli:__pkg__"])

unity_library(
    name = "check",
    srcs = [
        "checkup.cc",
        "interview.cc",
        "process_conversation.cc",
        "remote_conversation.cc",
        "survey.cc",
    ],
    hdrs = [
        "checkup.h",
        "conversation.h",
        "interview.h",
        "process_conversation.h",
        "remote_conversation.h",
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
