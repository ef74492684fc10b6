#pragma once

#include <array>

#include "cli/command.h"

/// Parameters that several commands have.
namespace headgate::parameters {

using enum Parameter::Count;

/// Accepted before or after the command.
inline constexpr std::array common = {
    Parameter{"--home", at_most_one, "DIR",
              "A folder or a postgresql:// URL. Default: $HEADGATE_HOME, else ./headgate-data"},
    Parameter{"--url", at_most_one, "URL", "Work on a server's home, with $HEADGATE_TOKEN"},
    Parameter{"--json", flag, "", "Print one JSON object a line"},
};

inline constexpr Parameter table{"TABLE", one, "", "[[database.]schema.]table"};
inline constexpr Parameter any_table{"TABLE", at_most_one, "", "Default: every table"};
inline constexpr Parameter load{"LOAD", one, "", "A load's number, as `loads` lists it"};
inline constexpr Parameter files{"FILE", at_least_one, "",
                                 "Files, folders, or - for standard input"};
inline constexpr Parameter contract{"--contract", one, "FILE", "A JSON Schema"};
inline constexpr Parameter format{"--format", at_most_one, "csv|json",
                                  "For input whose name has no known extension"};
inline constexpr Parameter threads{"--threads", at_most_one, "N", "Default: one for each core"};
inline constexpr Parameter csv{"--csv", flag, "", "Print CSV"};

}  // namespace headgate::parameters
