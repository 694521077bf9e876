#pragma once

#include "study/compare/group.hpp"

namespace inferometer {

/// Refuses --layers for a subject that has started, and cannot show them.
void require_layers(const ComparedSubject& subject);

/// Compares the layers of each subject with the baseline's, once timing is over. A failure costs only the layers.
void compare_layers(Group& group, const StudyContext& context);

}  // namespace inferometer
