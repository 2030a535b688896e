// A base: a state that the log can be replayed from once its beginning is gone.
//
// It is two files beside the log's segments. N.rock is the state after event N, in Vere's portable
// format. N.base has its mug and checksum, and is written last, so a base is there whole or not at
// all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace fief {

struct Rock {
  std::filesystem::path path;
  uint64_t event;
  uint32_t mug;  // Of its kernel.
};

inline constexpr const char* base_record_extension = ".base";
inline constexpr const char* base_rock_extension = ".rock";

// Moves the rock, which must be synced and known to load, into a log's folder.
void record_base(const std::filesystem::path& directory, const Rock& rock);

// Nothing if there is no such base, or its record is damaged.
std::optional<uint32_t> mug_of_base(const std::filesystem::path& directory, uint64_t event);
// Reads the whole rock. Throws an Error that names the file if either is damaged.
Rock verify_base(const std::filesystem::path& directory, uint64_t event);

}  // namespace fief
