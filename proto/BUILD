load("//tools/bazel:proto.bzl", "cc_grpc_service", "cc_messages")

package(default_visibility = ["//visibility:public"])

cc_messages(
    name = "config",
    src = "config.proto",
)

cc_messages(
    name = "status",
    src = "status.proto",
)

cc_messages(
    name = "admin",
    src = "admin.proto",
    imports = ["status.proto"],
    deps = [":status"],
)

cc_grpc_service(
    name = "admin_service",
    src = "admin.proto",
    imports = ["status.proto"],
    messages = ":admin",
)

cc_messages(
    name = "health",
    src = "health.proto",
)

cc_grpc_service(
    name = "health_service",
    src = "health.proto",
    messages = ":health",
)

cc_messages(
    name = "trace",
    src = "trace.proto",
    imports = ["config.proto"],
    deps = [":config"],
)

cc_messages(
    name = "history",
    src = "history.proto",
    imports = ["status.proto"],
    deps = [":status"],
)

cc_messages(
    name = "hand_over",
    src = "hand_over.proto",
    imports = [
        "history.proto",
        "status.proto",
    ],
    deps = [":history"],
)
