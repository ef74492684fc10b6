# What building and running Headgate needs.
name: headgate
channels:
  - conda-forge
dependencies:
  - gxx=14
  - cmake
  - ninja
  - ccache
  - mold
  - libarrow=25
  - libparquet=25
  - libduckdb=1.5
  - libadbc-driver-manager
  - libsqlite
  - libhwy
  - libabseil
  - libiconv
  - libboost-headers
  - simdjson
  - fast_float
  - fmt
  - xxhash
  - isa-l
  - zstd
  - snappy
  - re2
  - croaring
  - nlohmann_json
  - cli11
  - tzdata
