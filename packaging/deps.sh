#!/bin/sh
# Install what is missing, and nothing else.
#
#   deps.sh [--dry-run | --missing] GROUP...      groups: build demo check lint bench release
#
# --dry-run shows the commands, and --missing only names the packages.

set -eu

own=${HOME:-/tmp}/.cache/envrace
PATH=$PATH:${HOME:-}/.cargo/bin:$own/bin

# group, probe, then the packages for apt, dnf, apk and brew. A probe is a program, <a header>, or
# one of the names in is_present. A package of "-" is not needed there, and "conda" comes from
# conda-forge. Commas join packages; a bar separates alternatives.
needs='
build cc                        gcc,libc6-dev           gcc                  gcc,musl-dev    -
build make                      make                    make                 make            -
build <elfutils/libdwfl.h>      libdw-dev               elfutils-devel       elfutils-dev    -
build <jansson.h>               libjansson-dev          jansson-devel        jansson-dev     jansson
build <demangle.h>              libiberty-dev           binutils-devel       binutils-dev    -
build <libunwind.h>             libunwind-dev           libunwind-devel      libunwind-dev   -
demo  cargo                     cargo-web|cargo         cargo                cargo           rust
check cargo                     cargo-web|cargo         cargo                cargo           rust
check rust-1.70                 conda                   conda                -               conda
check rust-1.85                 conda                   conda                -               conda
check rustfmt                   rustfmt-web|rustfmt     rustfmt              rustfmt         rust
check cargo-clippy              rust-web-clippy|rust-clippy clippy           rust-clippy     rust
check diff                      diffutils               diffutils            diffutils       -
check rust-macos                conda                   conda                -               -
check cargo-nextest             conda                   conda                cargo-nextest   cargo-nextest
check python3                   python3                 python3              python3         python
check python-3.14               conda                   conda                -               -
check python-3.14t              conda                   conda                -               -
check python-3.15               conda                   conda                -               -
check glibc-rhel-10             conda                   conda                -               -
check jsonschema-module         python3-jsonschema      python3-jsonschema   py3-jsonschema  -
check pytest-module             python3-pytest          python3-pytest       py3-pytest      -
check googletest                libgtest-dev            gtest-devel          gtest-dev       -
check c++                       g++                     gcc-c++              g++             -
check static-libc               libc6-dev               glibc-static         musl-dev        -
check clang                     clang                   clang                clang           -
check clang-runtime             libclang-rt-dev         compiler-rt          compiler-rt     -
check llvm-objdump              llvm                    llvm                 llvm            -
check ld.lld                    lld                     lld                  lld             -
check go                        golang-go               golang               go              go
check node                      nodejs                  nodejs               nodejs          node
check javac                     default-jdk-headless    java-latest-openjdk-devel openjdk17-jdk openjdk
check curl                      curl                    curl                 curl            -
check <elfutils/debuginfod.h>   libdebuginfod-dev       elfutils-debuginfod-client-devel - -
check shasum                    perl                    perl-Digest-SHA      perl-utils      -
check git                       git                     git                  git             git
check bash                      bash                    bash                 bash            bash
check zsh                       zsh                     zsh                  zsh             zsh
check ps                        procps                  procps-ng            procps          -
check unshare                   util-linux              util-linux           util-linux-misc -
check setpriv                   util-linux              util-linux           setpriv         -
check groff                     groff-base              groff-base           groff           groff
check autoconf                  autoconf                autoconf             autoconf        autoconf
check pkg-config                pkg-config              pkgconf-pkg-config   pkgconf         pkgconf
check dpkg-shlibdeps            dpkg-dev                -                    -               -
check spin                      spin                    spin                 -               spin
check chromium                  chromium                chromium             chromium        -
check musl-gcc                  musl-tools              musl-gcc             -               -
check aarch64-compiler          gcc-aarch64-linux-gnu,libc6-dev-arm64-cross - -              -
check qemu-aarch64              qemu-user               qemu-user            qemu-aarch64    -
check actionlint                conda                   conda                actionlint      actionlint
check zig                       conda                   conda                zig             zig
lint  clang                     clang                   clang                clang           -
lint  clang-format              clang-format            clang-tools-extra    clang-extra-tools clang-format
lint  clang-tidy                clang-tidy              clang-tools-extra    clang-extra-tools llvm
lint  shellcheck                shellcheck              ShellCheck           shellcheck      shellcheck
lint  flake8                    flake8                  python3-flake8       py3-flake8      flake8
lint  actionlint                conda                   conda                actionlint      actionlint
bench cargo                     cargo-web|cargo         cargo                cargo           rust
bench python3                   python3                 python3              python3         python
bench valgrind                  valgrind                valgrind             valgrind        -
bench ltrace                    ltrace                  ltrace               ltrace          -
release glibc-2.28              conda                   -                    -               -
release aarch64-compiler        gcc-aarch64-linux-gnu,libc6-dev-arm64-cross - -              -
release qemu-aarch64            qemu-user               -                    -               -
release bwrap                   bubblewrap              -                    -               -
release python3                 python3                 -                    -               python
release cargo                   cargo-web|cargo         -                    -               rust
'

have() {
    command -v "$1" >/dev/null 2>&1
}

compiles() {
    source=$1
    shift
    printf '%s\nint main(void) { return 0; }\n' "$source" | "$@" -x c - -o /dev/null 2>/dev/null
}

is_present() {
    case $1 in
    '<'*) compiles "#include $1" cc -E -I/usr/include/libiberty -I"$brew/include" ;;
    cargo) have cargo || have rustc || have rustup ;; # any Rust of the user's stays the only one
    rust-*) [ -x "$own/$1/bin/rustc" ] ;;
    python-3.*) [ -x "$own/$1/bin/pytest" ] ;;
    glibc-rhel-10) [ -d "$own/$1/conda-meta" ] ;;
    glibc-2.28) [ -d "$own/$1/lib/gcc" ] ;;
    static-libc) compiles '' cc -static ;;
    clang-runtime) compiles '' clang -fsanitize=address ;;
    aarch64-compiler) compiles '#include <stdio.h>' aarch64-linux-gnu-gcc ;;
    *-module) python3 -c "import ${1%-module}" 2>/dev/null ||
        /usr/bin/python3 -c "import ${1%-module}" 2>/dev/null ;;
    googletest) pkg-config --exists gtest_main 2>/dev/null ;;
    chromium) have chromium || have chromium-browser ;;
    *) have "$1" ;;
    esac
}

run() {
    echo "deps: $*"
    [ -n "$dry_run" ] || "$@"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        run "$@"
    elif have sudo; then
        run sudo "$@"
    else
        echo "deps: there is no sudo here; as root, run: $*" >&2
        exit 1
    fi
}

first_that_apt_has() {
    if apt-cache show "${1%%|*}" >/dev/null 2>&1; then echo "${1%%|*}"; else echo "${1#*|}"; fi
}

install_from_system() {
    case $manager in
    apt-get)
        # One unreachable source must not stop packages from the others.
        as_root apt-get -q update || :
        for package; do
            shift
            set -- "$@" "$(first_that_apt_has "$package")"
        done
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 \
            install -y --no-install-recommends "$@"
        ;;
    dnf) as_root dnf install -y "$@" ;;
    apk) as_root apk add "$@" ;;
    brew) run brew install "$@" ;;
    *)
        echo "deps: no apt, dnf, apk or brew here; install what Debian calls: $*" >&2
        exit 1
        ;;
    esac
}

# What to ask conda-forge for. Rust comes without the C compiler that it would bring along.
conda_packages() {
    case $1 in
    zig) echo zig=0.15.2 ;;
    rust-macos) echo "$(conda_packages rust-1.96) rust-std-aarch64-apple-darwin=1.96" ;;
    rust-1.*)
        case $(uname -s) in Darwin) system=apple-darwin ;; *) system=unknown-linux-gnu ;; esac
        cpu=$(uname -m)
        [ "$cpu" != arm64 ] || cpu=aarch64
        echo "--no-deps rust=${1#rust-} rust-std-$cpu-$system=${1#rust-}"
        ;;
    python-3.*t) echo "python-freethreading=$(echo "${1#python-}" | tr -d t) pytest" ;;
    python-3.*) echo "python=${1#python-} pytest" ;;
    glibc-rhel-10) echo "sysroot_linux-$(uname -m | sed s/x86_//)=2.39" ;;
    glibc-2.28) echo sysroot_linux-64=2.28 sysroot_linux-aarch64=2.28 \
        libgcc-devel_linux-64=13 libgcc-devel_linux-aarch64=13 ;;
    *) echo "$1" ;;
    esac
}

# In a home of its own, so that the user's toolchains stay as they are.
install_from_rustup() {
    version=${1#rust-}
    run env RUSTUP_HOME="$own/rustup" rustup toolchain install "$version" --profile minimal \
        --no-self-update
    run ln -sfn "$own/rustup/toolchains/$version"-* "$own/$1"
}

install_from_conda() {
    for client in micromamba mamba conda ''; do
        if have "$client"; then break; fi
    done
    for program; do
        if [ -n "$client" ]; then
            # shellcheck disable=SC2046 # a list of words
            run "$client" create -q -y -p "$own/$program" -c conda-forge $(conda_packages "$program")
            case $program in rust-* | glibc-* | python-*) continue ;; esac
            run mkdir -p "$own/bin"
            run ln -sf "$own/$program/bin/$program" "$own/bin/$program"
        elif [ "$program" != "${program#rust-1.}" ] && have rustup; then
            install_from_rustup "$program"
        else
            echo "deps: without micromamba or conda, what needs $program is skipped" >&2
        fi
    done
}

dry_run=
names_only=
case ${1:-} in
--dry-run) dry_run=yes && shift ;;
--missing) names_only=yes && shift ;;
esac
for group in "${@:-}"; do
    case $group in
    build | demo | check | lint | bench | release) ;;
    *)
        echo "usage: deps.sh [--dry-run | --missing] build|demo|check|lint|bench|release..." >&2
        exit 2
        ;;
    esac
done

for manager in apt-get dnf apk brew ''; do
    if have "$manager"; then break; fi
done
brew=/usr/local
[ "$manager" != brew ] || brew=$(brew --prefix)

from_system=
from_conda=
while read -r group probe for_apt for_dnf for_apk for_brew; do
    case " $* " in *" $group "*) ;; *) continue ;; esac
    case $manager in
    dnf) packages=$for_dnf ;;
    apk) packages=$for_apk ;;
    brew) packages=$for_brew ;;
    *) packages=$for_apt ;;
    esac
    # The build does without libunwind, so it is never the reason for a failure.
    [ "$names_only$probe" != 'yes<libunwind.h>' ] || continue
    if [ "$packages" = - ] || is_present "$probe" </dev/null; then
        continue
    elif [ "$packages" = conda ]; then
        case "$from_conda " in *" $probe "*) ;; *) from_conda="$from_conda $probe" ;; esac
    else
        from_system="$from_system $(echo "$packages" | tr , ' ')"
    fi
done <<END
$needs
END

if [ -n "$names_only" ]; then
    [ -z "$from_system" ] ||
        echo "install these with ${manager:-your package manager (named as in Debian)}:$from_system"
    [ -z "$from_conda" ] || echo "install these from conda-forge:$from_conda"
    exit 0
fi

# shellcheck disable=SC2086 # lists of words
{
    [ -z "$from_system" ] || install_from_system $from_system
    [ -z "$from_conda" ] || install_from_conda $from_conda
}
[ -n "$from_system$from_conda" ] || echo "deps: nothing is missing"
