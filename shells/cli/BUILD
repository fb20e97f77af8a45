# The commands. They bind the other shells together.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = ["//:__pkg__"])

unity_library(
    name = "parse",
    srcs = [
        "command.cc",
        "parse.cc",
    ],
    hdrs = [
        "command.h",
        "parse.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        "//core/base",
        "@abseil//:status",
        "@cli11",
    ],
)

unity_library(
    name = "cli",
    srcs = [
        "check.cc",
        "checkup_text.cc",
        "completions.cc",
        "help.cc",
        "local_ports.cc",
        "main.cc",
        "manual.cc",
        "metrics.cc",
        "ps.cc",
        "publish.cc",
        "releases.cc",
        "rollover.cc",
        "server_options.cc",
        "status.cc",
        "status_text.cc",
        "streams.cc",
        "supervise.cc",
        "table.cc",
        "target.cc",
        "trace.cc",
        "wrap.cc",
    ],
    hdrs = [
        "checkup_text.h",
        "commands.h",
        "help.h",
        "local_ports.h",
        "server_options.h",
        "status_text.h",
        "table.h",
        "target.h",
    ],
    deps = [
        ":parse",
        "//core:settings",
        "//core:version",
        "//core/base",
        "//core/json",
        "//proto:admin",
        "//proto:config",
        "//shells/admin",
        "//shells/channel",
        "//shells/check",
        "//shells/clients",
        "//shells/config",
        "//shells/history",
        "//shells/platform",
        "//shells/process",
        "//shells/remote",
        "//shells/secrets",
        "//shells/stdio",
        "//shells/store",
        "//shells/supervisor",
        "//shells/trace",
        "//shells/watch",
        "@abseil//:status",
        "@abseil//:time",
        "@protobuf",
    ],
    alwayslink = True,
)
