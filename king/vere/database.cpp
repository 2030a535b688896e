#include "king/vere/database.hpp"

#include <fmt/core.h>
#include <lmdb.h>

#include <cstring>
#include <utility>

#include "common/error.hpp"

namespace fief::vere {
namespace {

constexpr size_t vere_map_bytes = size_t{1} << 40;

MDB_val to_value(const void* data, size_t size) { return {size, const_cast<void*>(data)}; }
std::string_view bytes_of(MDB_val value) {
  return {static_cast<char*>(value.mv_data), value.mv_size};
}

}  // namespace

Database::Database(std::filesystem::path directory, Mode mode)
    : directory_(std::move(directory)),
      environment_(nullptr, mdb_env_close),
      transaction_(nullptr, mdb_txn_abort) {
  const unsigned access = mode == Mode::read ? MDB_RDONLY : 0;
  MDB_env* environment = nullptr;
  check(mdb_env_create(&environment));
  environment_.reset(environment);
  check(mdb_env_set_maxdbs(environment, 2));
  // LMDB rounds a size that is too small up to the data's.
  check(mdb_env_set_mapsize(environment, mode == Mode::read ? 1 : vere_map_bytes));
  check(mdb_env_open(environment, directory_.c_str(), access | MDB_NOLOCK, 0600));
  MDB_txn* transaction = nullptr;
  check(mdb_txn_begin(environment, nullptr, access, &transaction));
  transaction_.reset(transaction);
}

void Database::check(int status) const {
  if (status == MDB_SUCCESS) return;
  throw Error(
      fmt::format("cannot use {}: {}", (directory_ / "data.mdb").string(), mdb_strerror(status)));
}

std::optional<unsigned> Database::table(const char* name, unsigned flags) const {
  MDB_dbi handle = 0;
  const int status = mdb_dbi_open(transaction_.get(), name, flags, &handle);
  if (status == MDB_NOTFOUND) return std::nullopt;
  check(status);
  return handle;
}

std::optional<std::string_view> Database::meta(std::string_view key) const {
  const std::optional<unsigned> handle = table("META", 0);
  if (!handle) return std::nullopt;
  MDB_val name = to_value(key.data(), key.size());
  MDB_val value{};
  const int status = mdb_get(transaction_.get(), *handle, &name, &value);
  if (status == MDB_NOTFOUND) return std::nullopt;
  check(status);
  return bytes_of(value);
}

void Database::for_each_event(uint64_t first,
                              const std::function<bool(const Event&)>& visit) const {
  const std::optional<unsigned> handle = table("EVENTS", MDB_INTEGERKEY);
  if (!handle) return;
  MDB_cursor* opened = nullptr;
  check(mdb_cursor_open(transaction_.get(), *handle, &opened));
  const std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> cursor(opened, mdb_cursor_close);
  MDB_val key = to_value(&first, sizeof first);
  MDB_val value{};
  for (MDB_cursor_op step = MDB_SET_RANGE;; step = MDB_NEXT) {
    const int status = mdb_cursor_get(opened, &key, &value, step);
    if (status == MDB_NOTFOUND) return;
    check(status);
    Event event{};
    if (key.mv_size != sizeof event.number || value.mv_size <= sizeof event.mug)
      check(MDB_CORRUPTED);
    std::memcpy(&event.number, key.mv_data, sizeof event.number);
    std::memcpy(&event.mug, value.mv_data, sizeof event.mug);
    event.jammed = bytes_of(value).substr(sizeof event.mug);
    if (!visit(event)) return;
  }
}

void Database::put_meta(std::string_view key, std::string_view value) {
  MDB_val name = to_value(key.data(), key.size());
  MDB_val bytes = to_value(value.data(), value.size());
  check(mdb_put(transaction_.get(), table("META", MDB_CREATE).value(), &name, &bytes, 0));
}

void Database::append(const Event& event) {
  MDB_val key = to_value(&event.number, sizeof event.number);
  MDB_val value = to_value(nullptr, sizeof event.mug + event.jammed.size());
  check(mdb_put(transaction_.get(), table("EVENTS", MDB_CREATE | MDB_INTEGERKEY).value(), &key,
                &value, MDB_APPEND | MDB_RESERVE));
  auto* bytes = static_cast<char*>(value.mv_data);
  std::memcpy(bytes, &event.mug, sizeof event.mug);
  event.jammed.copy(bytes + sizeof event.mug, event.jammed.size());
}

void Database::commit() { check(mdb_txn_commit(transaction_.release())); }

}  // namespace fief::vere
