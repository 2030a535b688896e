#include "king/base.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <memory>
#include <sstream>

#include <xxhash.h>

#include "common/error.hpp"
#include "common/file.hpp"
#include "king/check_line.hpp"
#include "king/segment.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr int base_version = 1;

struct BaseRecord {
  uint32_t mug;
  uint64_t rock_checksum;
};

std::string text_of(uint64_t event, BaseRecord record) {
  return with_check_line(fmt::format("fief-base {}\nevent {}\nmug {:x}\nrock {:016x}\n",
                                     base_version, event, record.mug, record.rock_checksum));
}

BaseRecord read_record(const fs::path& directory, uint64_t event) {
  const fs::path path = log_file_path(directory, event, base_record_extension);
  const std::string text = File(path, O_RDONLY).read_at(0, 4096);
  std::istringstream fields(text);
  std::string label;
  int version = 0;
  BaseRecord record{};
  fields >> label >> version >> label >> label;
  fields >> std::hex >> label >> record.mug >> label >> record.rock_checksum;
  if (text == text_of(event, record)) return record;
  throw Error(fmt::format("the base at event {} is damaged{} ({})", event,
                          version > base_version ? ", or of a newer format" : "", path.string()));
}

uint64_t checksum_of(const fs::path& path) {
  const File file(path, O_RDONLY);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_64bits_reset(state.get());
  std::string bytes(size_t{256} << 10, '\0');
  while (const size_t count = file.read_some(bytes))
    XXH3_64bits_update(state.get(), bytes.data(), count);
  return XXH3_64bits_digest(state.get());
}

}  // namespace

void record_base(const fs::path& directory, const Rock& rock) {
  const std::string text = text_of(rock.event, {rock.mug, checksum_of(rock.path)});
  rename_durably(rock.path, log_file_path(directory, rock.event, base_rock_extension));
  write_file_durably(log_file_path(directory, rock.event, base_record_extension), text);
}

std::optional<uint32_t> mug_of_base(const fs::path& directory, uint64_t event) {
  try {
    return read_record(directory, event).mug;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Rock verify_base(const fs::path& directory, uint64_t event) {
  const BaseRecord record = read_record(directory, event);
  const fs::path path = log_file_path(directory, event, base_rock_extension);
  if (checksum_of(path) != record.rock_checksum) {
    throw Error(fmt::format("the base at event {} is damaged ({})", event, path.string()));
  }
  return {path, event, record.mug};
}

}  // namespace fief
