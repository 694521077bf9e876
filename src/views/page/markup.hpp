#pragma once

#include "views/view.hpp"

namespace inferometer {

/// page.css and page.js, which the build embeds.
extern const std::string_view page_style;
extern const std::string_view page_script;

/// Safe between tags and in a quoted attribute.
std::string html_text(std::string_view text);
/// The same, for text with subjects' labels in it, which may then break before each setting.
std::string labels_html(std::string_view text);
std::string_view tone_class(Tone tone);

/// A <figure>, or nothing if there is nothing to draw. `level` is that of its heading.
std::string chart_html(const Plot& plot, int level);
std::string chart_html(const StripChart& chart, int level);

}  // namespace inferometer
