#include "decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  headgate::fuzz::decode_input(headgate::FileFormat::csv, headgate::fuzz::as_text(data, size));
  return 0;
}
