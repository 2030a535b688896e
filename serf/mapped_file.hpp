// A file in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "common/file.hpp"

namespace boost::interprocess {
class mapped_region;
}  // namespace boost::interprocess

namespace fief {

class MappedFile {
 public:
  enum class Mode : uint8_t {
    read,
    write,          // Writes reach the file.
    write_private,  // Writes go to a private copy of the page.
  };

  // The mapping may reach past the end of the file, and shows what is appended later. With an
  // `address`, it takes the place of whatever is there.
  MappedFile(const File& file, Mode mode, size_t size, uint64_t offset = 0,
             const void* address = nullptr);
  ~MappedFile();

  [[nodiscard]] std::byte* begin() const { return begin_; }

 private:
  std::unique_ptr<boost::interprocess::mapped_region> region_;
  std::byte* begin_;
};

}  // namespace fief
