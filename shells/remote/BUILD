# The port to workers that are sessions with a server at a URL.

load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//shells/check:__pkg__",
    "//shells/cli:__pkg__",
])

unity_library(
    name = "remote",
    srcs = [
        "credentials.cc",
        "endpoint.cc",
        "fetch.cc",
        "http_client.cc",
        "libcurl.cc",
        "remote_server.cc",
        "remote_session.cc",
        "trust.cc",
    ],
    hdrs = [
        "credentials.h",
        "endpoint.h",
        "fetch.h",
        "http_client.h",
        "libcurl.h",
        "remote_server.h",
        "remote_session.h",
        "trust.h",
    ],
    linkopts = ["-ldl"],
    deps = [
        "//core:version",
        "//core:vocabulary",
        "//core/base",
        "//core/http",
        "//core/json",
        "//core/link",
        "//core/wire",
        "//shells/platform",
        "//shells/process",
        "//shells/secrets",
        "//shells/supervisor",
        "@abseil//:status",
    ],
)
