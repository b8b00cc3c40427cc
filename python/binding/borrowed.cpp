#include "binding/borrowed.hpp"

#include <mutex>
#include <utility>
#include <vector>

namespace reprise::python {
namespace {

namespace nb = nanobind;
using Array = nb::ndarray<nb::ro>;

class Returns {
 public:
  // It is never destroyed, since a device's thread may drop an array while the process exits.
  static Returns& instance() {
    static Returns& returns = *std::make_unique<Returns>().release();
    return returns;
  }

  void add(std::unique_ptr<const Array> array) {
    const std::lock_guard lock(mutex_);
    arrays_.push_back(std::move(array));
    if (is_closed_ || is_scheduled_) return;
    const auto later = [](void* returns) {
      static_cast<Returns*>(returns)->give_back();
      return 0;
    };
    is_scheduled_ = Py_AddPendingCall(later, this) == 0;
  }

  void give_back() {
    std::vector<std::unique_ptr<const Array>> arrays;
    const std::lock_guard lock(mutex_);
    arrays.swap(arrays_);
    is_scheduled_ = false;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<const Array>> arrays_;
  bool is_scheduled_ = false;
  bool is_closed_ = false;
};

}  // namespace

void stop_returning_at_exit() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { Returns::instance().close(); }));
}

std::shared_ptr<const void> borrow(const Array& array) {
  Returns& returns = Returns::instance();
  returns.give_back();
  return std::shared_ptr<const Array>(std::make_unique<const Array>(array).release(), [&returns](const Array* unused) {
    returns.add(std::unique_ptr<const Array>(unused));
  });
}

}  // namespace reprise::python
