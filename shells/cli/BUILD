load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//shells/cli:__subpackages__"])

cc_library(
    name = "command",
    srcs = [
        "command.cc",
        "parse.cc",
    ],
    hdrs = [
        "command.h",
        "parse.h",
    ],
    deps = [
        "//core/base",
        "@abseil//:status",
        "@cli11",
    ],
)

cc_library(
    name = "server_options",
    srcs = ["server_options.cc"],
    hdrs = ["server_options.h"],
    deps = [
        ":command",
        "//shells/config",
        "//shells/process",
        "//shells/release:channel",
    ],
)

cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "main",
    srcs = [
        "check.cc",
        "commands.h",
        "completions.cc",
        "help.cc",
        "help.h",
        "main.cc",
        "manual.cc",
        "metrics.cc",
        "ps.cc",
        "publish.cc",
        "rollover.cc",
        "status.cc",
        "status_text.cc",
        "status_text.h",
        "streams.cc",
        "supervise.cc",
        "trace.cc",
        "wrap.cc",
    ],
    visibility = ["//:__pkg__"],
    deps = [
        ":command",
        ":server_options",
        ":table",
        "//core:version",
        "//core/workers:release",
        "//shells/admin:client",
        "//shells/admin:server",
        "//shells/clients",
        "//shells/probe",
        "//shells/release:publisher",
        "//shells/stdio",
        "//shells/trace:recorder",
        "//shells/trace:redact",
        "//shells/trace:replay",
        "//shells/trace:show",
    ],
    alwayslink = True,
)
