#!/bin/sh
# Makes sure of R and of the packages that the given DESCRIPTION fields list, for example
#   tools/setup.sh Imports Config/Needs/test
# The R on the PATH is used. Without one, Debian's is installed.
set -eu

apt_install() {
  sudo=$([ "$(id -u)" -eq 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

if ! command -v Rscript >/dev/null; then
  if ! command -v apt-get >/dev/null; then
    echo "R was not found. Install R 4.2 or newer, put it on the PATH, and try again." >&2
    exit 1
  fi
  apt_install r-base-core gcc libc6-dev make
fi

missing=$(Rscript tools/missing-packages.R "$@")
[ -n "$missing" ] || exit 0

# Word splitting of the package names is intended.
if dpkg -S "$(R RHOME)/bin/R" >/dev/null 2>&1; then
  apt_install $(printf 'r-cran-%s\n' $missing | tr '[:upper:]' '[:lower:]')
else
  Rscript -e 'if ("@CRAN@" %in% getOption("repos")) chooseCRANmirror(ind = 1, local.only = TRUE)' \
    -e 'install.packages(commandArgs(TRUE))' $missing
fi

missing=$(Rscript tools/missing-packages.R "$@")
if [ -n "$missing" ]; then
  echo "These R packages could not be installed: $missing" >&2
  exit 1
fi
