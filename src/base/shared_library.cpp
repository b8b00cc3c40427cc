#include "base/shared_library.hpp"

#include <dlfcn.h>

namespace reprise::detail {

std::optional<SharedLibrary> SharedLibrary::open(std::span<const std::string> names, std::string& reason) {
  reason.clear();
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return SharedLibrary(handle);
    const char* words = dlerror();
    if (reason.empty() && words != nullptr) reason = words;
  }
  return std::nullopt;
}

void* SharedLibrary::find_address(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace reprise::detail
