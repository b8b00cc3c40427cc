#pragma once

// Users' text, made fit for a spreadsheet, a terminal or a picture.

#include <string>
#include <string_view>

namespace reprise::cli {

/// `text` as one CSV field. What a spreadsheet would run as a formula gets a `'` before it, but a number never does.
std::string csv_field(std::string_view text);

/// `text` with each byte of a control character or of broken UTF-8 written as `\xNN`.
std::string printable(std::string_view text);

/// `printable(text)` as the content of an XML element.
std::string xml_text(std::string_view text);

/// The columns that printable `text` takes, at one a character.
std::size_t width_of(std::string_view text);

}  // namespace reprise::cli
