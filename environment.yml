# What building and running Headgate needs. Where there is no version, Arrow decides it.
name: headgate
channels:
  - conda-forge
dependencies:
  - gxx=14
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2
  - libarrow=25
  - libparquet=25
  - libthrift
  - libduckdb=1.5
  - libsqlite=3
  - libhwy=1
  - libabseil
  - libiconv=1
  - libutf8proc
  - libboost-headers=1
  - simdjson=4
  - fast_float=8
  - fmt=12
  - xxhash=0.8
  - isa-l=2
  - zstd
  - snappy
  - re2
  - croaring=4
  - nlohmann_json=3
  - cli11=2
  - yaml-cpp
  - openssl
  - libcurl
  - librdkafka=2
  - libssh
  - libpq
  - nodejs=24 # builds the console
  - tzdata # always the newest
