#pragma once

#include "study/study.hpp"

namespace inferometer {

/// Checks that an item's outputs do not depend on the others in its batch, as they do with dynamic quantisation. The
/// two are one candidate at two sizes of batch. The ends of the larger batch are run again at the smaller size.
CheckSummary check_items(const SubjectSettings& one, const SubjectSettings& other, const Job& job,
                         const StudyContext& context);

}  // namespace inferometer
