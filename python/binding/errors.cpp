// `reprise::Error` as the classes of reprise/errors.py.

#include <reprise/error.hpp>

#include <exception>
#include <string_view>

#include "binding/parts.hpp"
#include "binding/text.hpp"

namespace reprise::python {
namespace {

void raise(const Error& error) {
  const nb::object type = nb::module_::import_("reprise.errors").attr("_BY_CODE")[text_of(to_string(error.code()))];
  const nb::object raised = type(text_of(error.what()));
  raised.attr("argument") = text_of(error.argument());
  raised.attr("expected") = text_of(error.expected());
  raised.attr("received") = text_of(error.received());
  PyErr_SetObject(type.ptr(), raised.ptr());
}

}  // namespace

void bind_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise(error);
    }
  });
}

}  // namespace reprise::python
