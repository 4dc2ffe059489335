#!/bin/sh
# Builds the tarball and runs R CMD check on it, in .build/check. Fails on an error or a warning.
# Arguments are passed on to R CMD check.
set -eu

package=$PWD
rm -rf .build/check
mkdir -p .build/check/repository/src/contrib
cd .build/check

# An empty repository keeps the check from reading package indexes online.
touch repository/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$PWD/repository'))" >Rprofile
export R_PROFILE_USER="$PWD/Rprofile"
export _R_CHECK_FORCE_SUGGESTS_=false _R_CHECK_LIMIT_CORES_=true

sh "$package/tools/copy-sources.sh" "$package" rarelogit
R CMD build rarelogit
R CMD check --no-manual "$@" rarelogit_*.tar.gz
! grep -E '^Status:.*(ERROR|WARNING)' rarelogit.Rcheck/00check.log
