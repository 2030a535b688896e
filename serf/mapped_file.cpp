#include "serf/mapped_file.hpp"

#include <sys/mman.h>

#include <boost/interprocess/mapped_region.hpp>

namespace fief {
namespace {

namespace interprocess = boost::interprocess;

// Boost's own file_mapping would open the file again, by a name that it may no longer have.
struct OpenFile {
  [[nodiscard]] interprocess::mapping_handle_t get_mapping_handle() const {
    return {descriptor, false};
  }

  int descriptor;
};

}  // namespace

MappedFile::MappedFile(const File& file, Mode mode, size_t size, uint64_t offset,
                       const void* address) try
    : region_(std::make_unique<interprocess::mapped_region>(
          OpenFile{file.descriptor()},
          mode == Mode::read    ? interprocess::read_only
          : mode == Mode::write ? interprocess::read_write
                                : interprocess::copy_on_write,
          offset, size, address, MAP_NORESERVE | (address != nullptr ? MAP_FIXED : 0))),
      begin_(static_cast<std::byte*>(region_->get_address())) {
  madvise(begin_, size, MADV_DONTDUMP);
} catch (const interprocess::interprocess_exception& error) {
  throw FileError("cannot map " + file.name(), error.get_native_error());
}

MappedFile::~MappedFile() = default;

}  // namespace fief
