#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "contract/contract.h"
#include "support/sandbox.h"

namespace headgate {

/// A contract's text, from the members of `properties` and any other members of the root.
inline std::string contract_text(std::string_view columns, std::string_view settings = {}) {
  return R"({"properties": {)" + std::string(columns) + "}" + (settings.empty() ? "" : ", ") +
         std::string(settings) + "}";
}

inline std::shared_ptr<const Contract> contract_of(std::string_view columns,
                                                   std::string_view settings = {}) {
  return sandbox::must(Contract::parse(contract_text(columns, settings)));
}

/// A contract whose only column is `v`.
inline std::shared_ptr<const Contract> column_contract(std::string_view schema,
                                                       std::string_view settings = {}) {
  return contract_of(R"("v": )" + std::string(schema), settings);
}

}  // namespace headgate
