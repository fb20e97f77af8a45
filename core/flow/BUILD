load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:hot_path.bzl", "HOT_PATH_COPTS")

# The procedures that couple the small machines. Each file calls only those listed before it.
FLOWS = [
    "books",
    "turn",
    "answers",
    "copies",
    "memory",
    "survey",
    "departures",
    "outcomes",
    "candidates",
    "callbacks",
    "takeover",
    "hangs",
    "dispatch",
    "timeouts",
    "drain",
    "rollover",
    "triggers",
    "agent_tools",
    "losses",
    "recovery",
    "closing",
    "listens",
    "notices",
    "responses",
    "worker_output",
    "client_input",
]

cc_library(
    name = "flow",
    srcs = [name + ".cc" for name in FLOWS],
    hdrs = [name + ".h" for name in FLOWS],
    copts = HOT_PATH_COPTS,
    visibility = ["//core:__subpackages__"],
    deps = [
        "//core:settings",
        "//core:vocabulary",
        "//core/base",
        "//core/calls",
        "//core/catalog",
        "//core/session",
        "//core/wire",
        "//core/workers",
    ],
)
