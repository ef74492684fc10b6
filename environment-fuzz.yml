# The compiler for the fuzz targets. Their libraries come from environment.yml.
name: headgate-fuzz
channels:
  - conda-forge
dependencies:
  - clangxx=22
  - compiler-rt=22
  - gxx=14 # for the same C++ library as the product's
  - llvm-tools=22 # names the frames in a sanitizer's report
