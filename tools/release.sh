#!/bin/sh
# Builds .build/release/rarelogit_<version>.tar.gz with the Rust crates inside, so that it installs
# without a network. Arguments are passed on to R CMD build.
set -eu

package=$PWD
rm -rf .build/release
mkdir -p .build/release
cd .build/release
sh "$package/tools/copy-sources.sh" "$package" rarelogit

(
  cd rarelogit/src/rust
  cargo vendor --locked --respect-source-config --quiet vendor
  # The crates keep their licence files; this is the overview.
  cargo tree --locked --target all --edges normal,build --prefix none --format '{p}: {l}' |
    grep -v '^rarelogit' | sed 's/ (\*)$//' | sort -u | sed '/^$/d' >vendor-licenses.txt
  tar -cJf vendor.tar.xz vendor
  rm -rf vendor
)

R CMD build "$@" rarelogit
rm -rf rarelogit
echo "Built $PWD/$(ls)"
