load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//shells:__subpackages__"])

cc_library(
    name = "probe",
    srcs = [
        "checkup.cc",
        "conversation.cc",
        "probe.cc",
    ],
    hdrs = [
        "checkup.h",
        "conversation.h",
        "probe.h",
    ],
    deps = [
        "//core:settings",
        "//core/catalog",
        "//core/session",
        "//shells/config",
        "//shells/loop",
        "//shells/process",
        "//shells/secrets",
    ],
)
