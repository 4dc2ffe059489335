# Makes data/van_smeden_metamodels.rda. Run from the package's top folder.
# The CSV file holds Tables 4 to 8 of van Smeden et al. (2019), Statistical Methods in Medical
# Research 28, 2455-2474, as printed.

van_smeden_metamodels <- utils::read.csv("data-raw/van-smeden-metamodels.csv")
save(van_smeden_metamodels, file = "data/van_smeden_metamodels.rda", compress = "xz")
