# shellcheck shell=bash
# What an installation holds, for tools/install and tools/package alike. Run from the checkout's root.

build_understudy() {
  tools/setup --build-only
  bazel build //:understudy
}

# lay_out PREFIX ZSH_FOLDER [PROGRAM]. Debian's zsh looks in one folder for packages, another for
# the rest. PROGRAM is installed in place of the ordinary build.
lay_out() {
  local prefix=$1 zsh_folder=$2 program=bazel-bin/understudy
  if (($# > 2)); then
    install -D -m 755 "$3" "$prefix/bin/understudy"
  else
    install -D -m 755 --strip "$program" "$prefix/bin/understudy"
  fi
  "$program" manual | install -D -m 644 /dev/stdin "$prefix/share/man/man1/understudy.1"
  "$program" completions bash |
    install -D -m 644 /dev/stdin "$prefix/share/bash-completion/completions/understudy"
  "$program" completions zsh |
    install -D -m 644 /dev/stdin "$prefix/share/zsh/$zsh_folder/_understudy"
  "$program" completions fish |
    install -D -m 644 /dev/stdin "$prefix/share/fish/vendor_completions.d/understudy.fish"
  install -D -m 644 -t "$prefix/share/doc/understudy" README.md CHANGELOG.md
  install -D -m 644 -t "$prefix/share/doc/understudy/docs" docs/*
  install -D -m 644 -t "$prefix/share/doc/understudy/proto" proto/*.proto
}
