#!/bin/sh
# Copies the checkout $1 to the new folder $2, without build products. `R CMD build` on R 4.2
# would copy all of .build before it reads .Rbuildignore.
set -eu

mkdir "$2"
tar -cf - -C "$1" --exclude=./.git --exclude=./.build --exclude=./src/rust/target . | tar -xf - -C "$2"
