load("@rules_cc//cc:defs.bzl", "cc_library")
load(":fuzz_target.bzl", "fuzz_target")

package(default_testonly = True)

cc_library(
    name = "target",
    hdrs = [
        "choices.h",
        "target.h",
    ],
)

cc_library(
    name = "libfuzzer_driver",
    srcs = ["libfuzzer_driver.cc"],
    linkstatic = True,
    deps = [
        ":target",
        "//core/base",
    ],
    alwayslink = True,
)

cc_library(
    name = "seeded_driver",
    srcs = ["seeded_driver_test.cc"],
    linkstatic = True,
    deps = [
        ":target",
        "@googletest//:gtest_main",
    ],
    alwayslink = True,
)

fuzz_target(
    name = "framing",
    deps = ["//core/wire"],
)

fuzz_target(
    name = "envelope",
    deps = [
        "//core/mcp",
        "//core/wire",
        "@json",
    ],
)

cc_library(
    name = "peers",
    srcs = [
        "messages.cc",
        "pretend_shell.cc",
    ],
    hdrs = [
        "messages.h",
        "pretend_shell.h",
    ],
    linkstatic = True,
    deps = [
        ":target",
        "//core",
        "//core/base",
        "//core/laws",
        "//core/link",
        "//core/wire",
        "//shells/testing/kinds",
        "//shells/testing/sim",
    ],
)

fuzz_target(
    name = "step",
    deps = [
        ":peers",
        "//core/wire",
    ],
)

fuzz_target(
    name = "trace",
    deps = [
        "//core",
        "//shells/trace:format",
        "@protobuf",
    ],
)

fuzz_target(
    name = "manifest",
    deps = ["//shells/channel"],
)

fuzz_target(
    name = "config",
    deps = ["//shells/config"],
)

fuzz_target(
    name = "request",
    deps = ["//shells/serve:requests"],
)
