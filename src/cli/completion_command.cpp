#include <fmt/format.h>

#include <map>

#include "cli/completion.h"
#include "value/text.h"

namespace headgate {
namespace {

// A script knows no command: it hands the words to the program that they begin with, and never
// evaluates them. So it need not be installed again after an upgrade.

constexpr std::string_view bash_script = R"script(# Completion of headgate, for bash.
_headgate() {
  local words=() word previous='' answer
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    word=${word//[\"\'\\]/}
    # Bash cuts words at these marks.
    if [[ $word == [=:] || $previous == [=:] ]]; then words[-1]+=$word; else words+=("$word"); fi
    previous=$word
  done
  words=("${words[@]/#\~\//$HOME/}")
  mapfile -t answer < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    files) compopt -o default 2>/dev/null ;;
    folders) compopt -o dirnames 2>/dev/null ;;
    words) for word in "${answer[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done ;;
  esac
  return 0
}
complete -F _headgate headgate)script";

constexpr std::string_view zsh_script = R"script(#compdef headgate
_headgate() {
  local -a typed answer
  typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
  typed=("${(@)typed/#\~\//$HOME/}")
  answer=("${(@f)$($typed[1] __complete "${(@)typed[2,-1]}" 2>/dev/null)}")
  compset -P 1 '--*='
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    words)
      answer=(${${${answer[2,-1]//:/\\:}%$'\t'}/$'\t'/:})
      _describe headgate answer
      ;;
  esac
}
# Either zsh has loaded this from $fpath to complete a word, or it has been sourced.
if [[ $funcstack[1] == _headgate ]]; then _headgate "$@"; else compdef _headgate headgate; fi)script";

constexpr std::string_view fish_script = R"script(# Completion of headgate, for fish.
function __headgate_complete
    set -l words (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l token (commandline -ct)
    set -l option (string match -r -- '^--[^=]*=' "$token")
    set -l value (string replace -r -- '^--[^=]*=' '' "$token")
    set -l answer ($words[1] __complete $words[2..] "$token" 2>/dev/null)
    switch "$answer[1]"
        case files
            set answer (__fish_complete_path "$value")
        case folders
            set answer (__fish_complete_directories "$value")
        case '*'
            set answer $answer[2..]
    end
    string join \n -- "$option"$answer
end
complete -c headgate -f -a '(__headgate_complete)')script";

Result<Exit> run_completion(Invocation& call) {
  const std::map<std::string, std::string_view> scripts = {
      {"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};
  const std::string shell = call.value("SHELL");
  if (!scripts.contains(shell)) {
    return fail(Errc::usage, fmt::format("SHELL is bash, zsh or fish, not {}.", enquote(shell)));
  }
  const std::string script(scripts.at(shell));
  call.report({{"shell", text_cell(shell)}, {"script", text_cell(script)}}, script);
  return Exit::ok;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print the script with which a shell completes headgate's words",
          {{"SHELL", Parameter::Count::one, "bash|zsh|fish", "The shell to print it for"}},
          {"completion bash > ~/.local/share/bash-completion/completions/headgate",
           "completion fish > ~/.config/fish/completions/headgate.fish"},
          run_completion,
          Reach::no_home};
}

}  // namespace headgate
