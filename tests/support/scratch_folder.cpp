#include "support/scratch_folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace reprise::test {

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "reprise-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view contents) const {
  std::string file = path_ + "/" + name;
  if (!(std::ofstream(file, std::ios::binary) << contents << std::flush))
    throw std::runtime_error("cannot write " + file);
  return file;
}

std::string ScratchFolder::read(const std::string& name) const {
  const std::ifstream file(path_ + "/" + name, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + name);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

}  // namespace reprise::test
