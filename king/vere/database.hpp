// One of Vere's LMDB environments: a META table, and the events of an epoch.
//
// It never makes or touches LMDB's lock file, so the caller must keep other processes out.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

struct MDB_env;
struct MDB_txn;

namespace fief::vere {

struct Event {
  uint64_t number;
  uint32_t mug;  // Of the kernel after it, or 0.
  std::string_view jammed;
};

// All that it does is in one transaction, which for a new database ends at `commit`.
class Database {
 public:
  enum class Mode : uint8_t { read, create };

  Database(std::filesystem::path directory, Mode mode);

  // A value is an atom's bytes. Those that these give last as long as the database.
  [[nodiscard]] std::optional<std::string_view> meta(std::string_view key) const;
  // Visits the events from `first` on, until `visit` gives false.
  void for_each_event(uint64_t first, const std::function<bool(const Event&)>& visit) const;

  void put_meta(std::string_view key, std::string_view value);
  void append(const Event& event);
  // Makes all of it durable. Nothing may follow.
  void commit();

 private:
  void check(int status) const;
  // Nothing if there is no such table.
  [[nodiscard]] std::optional<unsigned> table(const char* name, unsigned flags) const;

  std::filesystem::path directory_;
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> environment_;
  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> transaction_;
};

}  // namespace fief::vere
