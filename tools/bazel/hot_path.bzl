"""Options for the libraries that every call passes through, and for the program made of them.

A call runs some two hundred small functions in twenty files, so most of what a compiler can save
lies in inlining across files. The objects hold ordinary code too, and the toolchain links with
-fno-lto (see .bazelrc), so only the program pays for the slow link, and no test does.
"""

_OPTIONS = [
    "-O3",
    "-flto=auto",
    "-fno-plt",
    "-fomit-frame-pointer",
    "--param=max-inline-insns-auto=80",
    "--param=inline-unit-growth=100",
]

HOT_PATH_COPTS = select({
    "//tools/bazel:lto": _OPTIONS + ["-ffat-lto-objects"],
    "//conditions:default": [],
})

HOT_PATH_LINKOPTS = select({
    "//tools/bazel:lto": ["-flto"] + _OPTIONS,  # Only the bare option undoes -fno-lto.
    "//conditions:default": [],
})
