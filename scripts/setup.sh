# Installs dependencies and builds. For sourcing, by a script that has set `root` to the checkout.
# shellcheck shell=bash disable=SC2154

environment=$root/build/env
servers=$root/build/servers
package_tools=$root/build/package
release=$root/build/release

say() { echo "headgate: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# Cloud libraries probe metadata addresses and report usage unless they are told not to.
stay_offline() {
  export AWS_EC2_METADATA_DISABLED=true SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true \
    OTEL_SDK_DISABLED=true DO_NOT_TRACK=1
}

# locked COMMAND...: runs it one at a time for the checkout, off standard input and output.
locked() {
  mkdir -p "$root/build"
  (
    if ! flock --nonblock 9; then
      say "waiting for another build of this checkout"
      flock 9
    fi
    "$@" 9>&-
  ) 9>"$root/build/lock" </dev/null >&2
}

# recipe PREFIX FILE...: sets `recipe` to all that decides an environment's content. An
# environment cannot be moved, so its path is part of that.
recipe() {
  local file
  recipe=$1
  for file in "${@:2}"; do recipe+=$'\n'"[$file]"$'\n'$(<"$root/$file")$'\n[end]'; done
}

# is_installed PREFIX FILE...: whether it was made from these files as they are, and perhaps more.
is_installed() {
  recipe "$@"
  [[ -d $1/conda-meta && -f $1.recipe && $(<"$1.recipe") == "$recipe"* ]]
}

# install_with_rattler PREFIX PACKAGE...
install_with_rattler() {
  local tools=$root/build/rattler pip=(python3 -m pip)
  command -v python3 >/dev/null ||
    die "installing needs micromamba, mamba, conda or python3; put one of them on PATH"
  rm -rf "$tools"
  if ! "${pip[@]}" --version &>/dev/null; then
    python3 -m venv "$tools/venv" ||
      die "python3 has neither pip nor venv; add one of them, or put micromamba on PATH"
    pip=("$tools/venv/bin/python" -m pip)
  fi
  PIP_ROOT_USER_ACTION=ignore "${pip[@]}" install --quiet --disable-pip-version-check --no-user \
    --only-binary :all: --target "$tools/packages" 'py-rattler<1'
  PYTHONPATH=$tools/packages python3 "$root/scripts/install_with_rattler.py" "$@"
  rm -rf "$tools"
}

# install_environment PREFIX FILE...: makes it afresh, from conda-forge alone, if it is out of date.
install_environment() {
  local prefix=$1 packages installer
  if is_installed "$@"; then return; fi
  [[ $prefix != *[[:space:]]* ]] ||
    die "conda-forge's compiler fails in a path with a space; move the checkout out of $root"
  say "installing the packages in ${*:2} into $prefix"
  mapfile -t packages < <(cd "$root" &&
    sed -sn '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p' "${@:2}")
  rm -rf "$prefix.recipe" "$prefix"
  if installer=$(type -P micromamba || type -P mamba || type -P conda); then
    "$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "${packages[@]}"
  else
    install_with_rattler "$prefix" "${packages[@]}"
  fi
  recipe "$@"
  echo "$recipe" >"$prefix.recipe"
}

# ensure_environment [dev]: the tools for tests stay once they have been installed.
ensure_environment() {
  local files=(environment.yml)
  [[ ${1-} != dev ]] || files+=(environment-dev.yml)
  if is_installed "$environment" "${files[@]}"; then return; fi
  if [[ -x $environment/bin/pytest ]]; then files=(environment.yml environment-dev.yml); fi
  # Packages keep their own file times, so Ninja cannot tell that a header has changed.
  rm -rf "$release" "$root/build/fuzz"
  install_environment "$environment" "${files[@]}"
}

# ensure_test_peers: the servers and clients that the end-to-end tests talk to.
ensure_test_peers() {
  install_environment "$servers" environment-servers.yml
  if ! cmp -s "$root/requirements-dev.txt" "$environment/requirements-dev.txt"; then
    say "installing the packages in requirements-dev.txt"
    PIP_ROOT_USER_ACTION=ignore "$environment/bin/python" -m pip install --quiet --no-compile \
      --disable-pip-version-check --no-user --requirement "$root/requirements-dev.txt"
    cp "$root/requirements-dev.txt" "$environment/"
  fi
}

ensure_package_tools() { install_environment "$package_tools" environment-package.yml; }

# configure PRESET [OPTION...]: CMake sees to every change itself, except in the presets.
configure() {
  if [[ ! $root/build/$1/build.ninja -nt $root/CMakePresets.json ]]; then
    "$environment/bin/cmake" -S "$root" --fresh --log-level=WARNING --preset "$@"
  fi
}

# prepare [dev]: installs and configures.
prepare() {
  local tests=OFF
  ensure_environment "$@"
  if [[ -x $environment/bin/pytest ]]; then tests=ON; fi
  configure release -DHEADGATE_TESTS=$tests
}

# compile PRESET TARGET...
compile() {
  PATH=$environment/bin:$PATH ninja -C "$root/build/$1" \
    -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}"
}

# Several times as quick as asking Ninja. A folder's time shows that a file has left it.
is_built() {
  is_installed "$environment" environment.yml && [[ -x $release/headgate && -f $release/built ]] &&
    [[ -z $(find "$root"/{src,cmake,CMakeLists.txt,CMakePresets.json,VERSION} \
      "$root"/console/{src,public,*.html,*.json,*.ts} -newer "$release/built" -print -quit) ]]
}

# build [dev]: the program; with `dev`, its tests too.
build() {
  local target=headgate
  if [[ ${1-} == dev ]]; then target=all; elif is_built; then return; fi
  prepare "$@"
  # Stamped before compiling, so that an edit made meanwhile is not missed.
  rm -f "$release/built"
  touch "$release/building"
  compile release "$target"
  mv "$release/building" "$release/built"
}
