#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "decode/decode.h"
#include "infer/infer.h"
#include "infer/profile.h"

namespace headgate {

/// What the samples hold, before any column has a type.
struct Survey {
  /// The fields' names in order of first appearance, and a profile for each.
  std::vector<std::string> fields;
  std::vector<Profile> profiles;
  /// Each sample's format and, for CSV, its header's names.
  std::vector<FileFormat> formats;
  std::vector<std::vector<std::string>> headers;
  std::uint64_t rows = 0;
};

/// Reads every record of every sample.
[[nodiscard]] Result<Survey> survey_samples(std::span<const Sample> samples,
                                            const InferOptions& options,
                                            const std::vector<Reading>& readings);

/// Opens the sample and decodes it. Errors name it.
[[nodiscard]] Result<DecodeReport> decode_sample(const Contract& contract, const Sample& sample,
                                                 const InferOptions& options,
                                                 const DecodedSink& sink);

}  // namespace headgate
