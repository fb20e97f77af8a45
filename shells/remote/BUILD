# The port to workers that are sessions with a server at a URL.

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:unity.bzl", "unity_library")

package(default_visibility = [
    "//shells/check:__pkg__",
    "//shells/cli:__pkg__",
    "//shells/login:__pkg__",
])

unity_library(
    name = "remote",
    srcs = [
        "credentials.cc",
        "endpoint.cc",
        "fetch.cc",
        "http_client.cc",
        "login_file.cc",
        "remote_server.cc",
        "stored_login.cc",
    ],
    hdrs = [
        "credentials.h",
        "endpoint.h",
        "fetch.h",
        "http_client.h",
        "login_file.h",
        "remote_server.h",
        "stored_login.h",
    ],
    deps = [
        ":libcurl",
        "//core:version",
        "//core:vocabulary",
        "//core/base",
        "//core/http",
        "//core/json",
        "//core/link",
        "//core/oauth",
        "//core/wire",
        "//shells/platform",
        "//shells/process",
        "//shells/secrets",
        "//shells/store",
        "//shells/supervisor",
        "@abseil//:status",
        "@abseil//:strings",
        "@openssl//:crypto",
    ],
)

config_setting(
    name = "static",
    define_values = {"static": "true"},
)

cc_library(
    name = "libcurl",
    srcs = select({
        ":static": ["libcurl_linked.cc"],
        "//conditions:default": ["libcurl_loaded.cc"],
    }),
    hdrs = ["libcurl.h"],
    linkopts = select({
        ":static": ["-Wl,--start-group -lcurl -lssl -lcrypto -lz -lzstd -lbrotlidec -lbrotlicommon -Wl,--end-group"],
        "//conditions:default": ["-ldl"],
    }),
    deps = [
        "//core/base",
        "@abseil//:status",
    ],
)
