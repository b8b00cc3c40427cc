#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace reprise::python {

/// For bytes that may come from a file or a path, and so need not be UTF-8.
inline nanobind::str text_of(std::string_view bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace");
  if (text == nullptr) throw nanobind::python_error();
  return nanobind::steal<nanobind::str>(text);
}

}  // namespace reprise::python
