"""C++ targets whose sources are compiled together, as one translation unit.

Most of a file's compile time goes on headers that its neighbours include too. Compiled together,
they are parsed once, and calls between the files can be inlined. The price: names in anonymous
namespaces must be unique within a target. `tools/lint FILE` checks a file alone.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

def _unity_source_impl(ctx):
    lines = ['#include "%s/%s"\n' % (ctx.label.package, name) for name in ctx.attr.names]
    ctx.actions.write(ctx.outputs.out, "".join(lines))

_unity_source = rule(
    implementation = _unity_source_impl,
    attrs = {"names": attr.string_list(), "out": attr.output()},
)

def _declare(declare, name, srcs, deps, **kwargs):
    sources = [file for file in srcs if file.endswith(".cc")]
    if len(sources) < 2:
        declare(name = name, srcs = srcs, deps = deps, **kwargs)
        return

    # Named after the target, so that a test's still ends in _test.cc: see .bazelrc.
    unity = "unity/%s.cc" % name
    _unity_source(name = name + "_unity", names = sources, out = unity)
    cc_library(name = name + "_sources", textual_hdrs = srcs, visibility = ["//visibility:private"])
    declare(name = name, srcs = [unity], deps = deps + [":%s_sources" % name], **kwargs)

def unity_library(name, srcs = [], deps = [], **kwargs):
    _declare(cc_library, name, srcs, deps, **kwargs)

def unity_binary(name, srcs, deps = [], **kwargs):
    _declare(cc_binary, name, srcs, deps, **kwargs)

def unity_test(name, srcs, deps = [], **kwargs):
    _declare(cc_test, name, srcs, deps, **kwargs)
