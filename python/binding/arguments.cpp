#include "binding/arguments.hpp"

#include "binding/devices.hpp"

namespace reprise::python {
namespace {

std::optional<AnyScalar> own_number(nb::handle given) noexcept {
  if (PyBool_Check(given.ptr())) return given.ptr() == Py_True;
  if (PyFloat_Check(given.ptr())) return PyFloat_AsDouble(given.ptr());
  if (!PyLong_Check(given.ptr())) return {};
  if (i64 number = 0; nb::try_cast(given, number)) return number;
  if (u64 number = 0; nb::try_cast(given, number)) return number;
  return {};
}

}  // namespace

bool is_place(PyObject* given) noexcept {
  return given == Py_None || PyUnicode_Check(given) || nb::isinstance<Device>(given) || nb::isinstance<Stream>(given);
}

Stream Place::stream() const {
  if (nb::isinstance<Stream>(*this)) return nb::cast<Stream>(*this);
  if (nb::isinstance<Device>(*this)) return nb::cast<const Device&>(*this).stream();
  return open_device(is_none() ? "" : nb::cast<std::string>(*this)).stream();
}

std::optional<AnyScalar> number_of(nb::handle given) noexcept {
  if (std::optional<AnyScalar> number = own_number(given)) return number;
  try {
    if (nb::isinstance(given, nb::module_::import_("numpy").attr("generic"))) return own_number(given.attr("item")());
  } catch (const nb::python_error&) {
    return {};
  }
  return {};
}

}  // namespace reprise::python
