#include "cli/choices.hpp"

#include <algorithm>

#include "cli/help.hpp"
#include "compat/tool.hpp"
#include "study/runtimes.hpp"

namespace inferometer {
namespace {

const Command help_command{
    .name = "help", .operands = "[TOPIC]", .summary = "A command's options, or a shell's completion"};

/// Each word once, in the runtimes' order.
template <class Words>
std::vector<std::string> from_runtimes(Words words_of) {
  std::vector<std::string> words;
  for (const RuntimeRecord& runtime : declared_runtimes()) {
    for (const std::string& word : std::invoke(words_of, runtime)) {
      if (std::ranges::count(words, word) == 0) words.push_back(word);
    }
  }
  return words;
}

std::vector<std::string> settings_of(const RuntimeRecord& runtime) {
  std::vector<std::string> settings;
  for (const RuntimeOption& option : runtime.options) {
    for (const std::string& value : option.values) {
      if (value != "N" && value != "PATH" && value != "TEXT") settings.push_back(format("{}={}", option.name, value));
    }
  }
  return settings;
}

/// The literal words of a form such as "N|all".
std::vector<std::string> alternatives(std::string_view form) {
  if (form.find('|') == std::string_view::npos) return {};
  std::vector<std::string> words = split(form, '|');
  std::erase_if(words, [](const std::string& word) { return word != lower_case(word); });
  return words;
}

}  // namespace

Choices value_choices(const Option& option) {
  const SubjectSettings& own = default_job().shared;
  if (option.field == &own.subject.runtime) return {names_of(declared_runtimes())};
  if (option.field == &own.subject.device) return {from_runtimes(&RuntimeRecord::supported_devices)};
  if (option.field == &own.subject.options) return {from_runtimes(settings_of)};
  if (option.field == &own.cpus) return {{"big", "mid", "little", "any"}};
  if (option.value.ends_with("PATH")) return {.paths = Paths::files};
  if (option.value == "DIR") return {.paths = Paths::folders};
  return {alternatives(option.value)};
}

Choices operand_choices(const Command& command) {
  Choices choices;
  if (&command == &help_command) {
    choices.words = names_of(all_pages());
    for (const Command* topic : all_commands()) choices.words.emplace_back(topic->name);
  } else if (command.name == "runtimes") {
    choices.words = names_of(declared_runtimes());
    choices.words.emplace_back("install");
  } else {
    choices.paths = Paths::files;
  }
  if (command.name == "as") {
    for (const compat::Tool* tool : compat::all_tools()) choices.words.emplace_back(tool->name);
  }
  return choices;
}

std::vector<const Command*> commands_with_help() {
  std::vector<const Command*> commands(all_commands().begin(), all_commands().end());
  commands.push_back(&help_command);
  return commands;
}

}  // namespace inferometer
