# shellcheck shell=bash
# Installs Debian packages. Sourced by the scripts that need some.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

release_name() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# The libraries that the program is built from. Debian 12 has only llhttp's sources, in a package
# for Node.
libraries=(
  libabsl-dev libcli11-dev libcurl4-openssl-dev libgrpc++-dev libprotobuf-dev libre2-dev
  libsimdjson-dev libssl-dev libtomlplusplus-dev libuv1-dev libzstd-dev nlohmann-json3-dev
)
if [[ $(release_name) == bookworm ]]; then libraries+=(node-llhttp); else libraries+=(libllhttp-dev); fi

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

# Prints the address and the name of each archive of this release that apt uses.
debian_archives() {
  [[ -n $(apt-get indextargets) ]] || as_root apt-get update -qq >&2
  # shellcheck disable=SC2016  # apt expands these.
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' 'Component: main' \
    'Identifier: Packages' | sort -u | grep -E " $(release_name)(-updates|-security)?$" ||
    { echo "apt has no archive of Debian $(release_name) among its sources; add one." >&2 && return 1; }
}

# private_apt FOLDER CPU ARGUMENT...: apt-get for any CPU, and for sources. It keeps its lists and
# downloads in FOLDER, so it needs no root and changes nothing of the system's.
private_apt() {
  local state=$1 cpu=$2
  shift 2
  local apt=(apt-get -qq -y -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Architecture=$cpu" -o "APT::Architectures=$cpu" -o "APT::Sandbox::User=$(id -un)"
    -o Debug::NoLocking=true -o APT::Install-Recommends=false)
  if [[ ! -e $state/sources.list ]]; then
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    debian_archives | sed 's/.*/deb & main\ndeb-src & main/' >"$state/sources.list"
    "${apt[@]}" update
  fi
  "${apt[@]}" "$@"
}

# unpack_packages FOLDER CPU PACKAGE...: with all that they depend on. No script of theirs runs.
unpack_packages() (
  local folder=$1 architecture=$2 state file
  shift 2
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  private_apt "$state" "$architecture" install --download-only "$@"
  mkdir -p "$folder"/usr/{bin,lib,lib64,sbin}
  ln -sfn usr/{bin,lib,lib64,sbin} --target-directory="$folder"
  for file in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar --extract --keep-directory-symlink --directory "$folder"
  done
  find "$folder" -lname '/*' | while read -r file; do
    ln --symbolic --force --relative --no-target-directory "$folder$(readlink "$file")" "$file"
  done
)
