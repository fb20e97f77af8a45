# shellcheck shell=bash
# Installs Debian packages. Sourced by the scripts that need some.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Debian 12 has only its sources, in a package for Node.
llhttp_package() {
  if grep -qs bookworm /etc/os-release; then echo node-llhttp; else echo libllhttp-dev; fi
}

# install_packages PURPOSE PACKAGE...: installs those that are missing, and says which.
install_packages() {
  local purpose=$1 package missing=() how=apt-get
  shift
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. $purpose needs the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || how="sudo apt-get"
  echo "$purpose needs these packages; installing them with $how: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
