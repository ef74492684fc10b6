#pragma once

#include <memory>

#include "decode/record_reader.h"

namespace headgate {

[[nodiscard]] Result<std::unique_ptr<RecordReader>> make_csv_reader(const Contract& contract,
                                                                    const Layout& layout,
                                                                    bool portable);

}  // namespace headgate
