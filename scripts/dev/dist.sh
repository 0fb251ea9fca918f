#!/usr/bin/env bash
# make dist: writes static archives, Debian packages and SHA256SUMS into $DIST (default dist).
# $TARGETS limits the systems, as in TARGETS='linux/arm64 darwin/arm64'.
set -euo pipefail

module=github.com/gaggle/gaggle
nfpm_package=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
targets=${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}
version=${VERSION:-}

die() {
	printf 'dist.sh: %s\n' "$*" >&2
	exit 1
}

# debian_version prints $version as dpkg wants it: a digit first, and ~ to sort before
# a release. Without a release number in it, it sorts before all releases.
debian_version() {
	local text=${label#v} release='^[0-9]+\.[0-9]' described='-[0-9]+-g[0-9a-f]+|^[0-9.]+-dirty$' tilde='~'
	if ! [[ $text =~ $release ]]; then
		text=0.0.0~$label
	elif [[ $text =~ ^[0-9.]+-[a-z] && $text != *-dirty ]] || ! [[ $text =~ $described ]]; then
		text=${text/-/$tilde}
	fi
	printf '%s\n' "$text" | tr '_-' '++'
}

# stage OS ARCH FOLDER
stage() {
	local suffix=''
	[[ $1 != windows ]] || suffix=.exe
	mkdir "$3"
	# The caller's GOFLAGS come last, so that -trimpath=false can reuse the packages of a plain build.
	CGO_ENABLED=0 GOOS=$1 GOARCH=$2 GOFLAGS="-trimpath $(go env GOFLAGS)" go build \
		-ldflags "-s -w -X $module/internal/base/version.stamped=$version" -o "$3/gaggle$suffix" ./cmd/gaggle
	cp -R LICENSE compute_nodes.txt docs "$3"
	[[ ! -f README.md ]] || cp README.md "$3"
	[[ $1 != windows ]] || return 0
	mkdir "$3/scripts"
	cp -R scripts/*.sh scripts/lib "$3/scripts"
	cp -R packaging/completion "$3"
	[[ $1 != linux ]] || cp -R packaging/systemd "$3"
	chmod -R u=rwX,go=rX "$3"
}

# archive OS NAME
archive() {
	local owner=(--uid 0 --gid 0)
	if [[ $1 == windows ]]; then
		(cd "$work" && zip -q -r -X "$out/$2.zip" "$2")
	else
		[[ $(tar --version) != *GNU* ]] || owner=(--owner 0 --group 0)
		COPYFILE_DISABLE=1 tar -C "$work" "${owner[@]}" --numeric-owner -czf "$out/$2.tar.gz" "$2"
	fi
}

# package ARCH FOLDER
package() {
	local nfpm=(go run "$nfpm_package") config=$PWD/packaging/nfpm.yaml
	if type -P nfpm >/dev/null; then nfpm=(nfpm); fi
	cp -R packaging/debian "$2"
	(cd "$2" && DEB_ARCH=$1 DEB_VERSION=$(debian_version) "${nfpm[@]}" package --config "$config" --packager deb --target "$out/gaggle_${label}_$1.deb" >/dev/null)
}

[[ $version =~ ^[[:alnum:]._+/-]*$ ]] || die "VERSION is '$version'; use only letters, digits and . _ + / -"
[[ $targets != *windows* ]] || type -P zip >/dev/null || die "the Windows archive needs zip; install it, or leave windows out of TARGETS"
label=$(printf '%s\n' "${version:-devel}" | tr / -)

dist=${DIST:-}
[[ -z $dist || $dist == /* ]] || dist=$PWD/$dist
cd "$(dirname "$0")/../.."
dist=${dist:-$PWD/dist}
work=$(mktemp -d "${TMPDIR:-/tmp}/gaggle-dist.XXXXXX")
trap 'rm -rf "$work"' EXIT
out=$work/out
mkdir "$out"

for target in $targets; do
	os=${target%/*} arch=${target#*/}
	name=gaggle_${label}_${os}_$arch
	echo "building $name" >&2
	stage "$os" "$arch" "$work/$name"
	archive "$os" "$name"
	[[ $os != linux ]] || package "$arch" "$work/$name"
done

sum=(shasum -a 256)
if type -P sha256sum >/dev/null; then sum=(sha256sum); fi
(cd "$out" && "${sum[@]}" gaggle_* >SHA256SUMS)

# An earlier build is replaced only by a whole new one.
mkdir -p "$dist"
rm -f "$dist"/gaggle_*.tar.gz "$dist"/gaggle_*.zip "$dist"/gaggle_*.deb
mv "$out"/* "$dist"
ls "$dist"
