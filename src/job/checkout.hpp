#pragma once

#include <memory>
#include <span>

#include "job/arguments.hpp"

// A model that is named as git:REF:PATH is copied to a temporary folder. The job works on the copy, and its result
// names it as the user did.

namespace inferometer {

struct Command;

/// The copies last for as long as any job holds them, and jobs that name one commit share them.
using Checkouts = std::vector<std::shared_ptr<class Checkout>>;

/// Whether it is git:REF:PATH, and no file has that name.
bool is_git_name(const std::string& path);

/// Puts the path of a copy in the place of each git:REF:PATH, and notes it among the `aliases`.
Checkouts check_out(const Command& command, Arguments& arguments);

std::string as_named(std::string text, std::span<const PathAlias> aliases);

}  // namespace inferometer
