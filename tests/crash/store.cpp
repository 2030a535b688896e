#include "tests/crash/store.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <thread>

#include "common/error.hpp"
#include "king/socket_file.hpp"

namespace fief::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view no_value = "[0 %peek 0]";

// Most are small, and some span many sectors.
std::string value_of(uint64_t number) {
  const size_t size = number % 5 == 0 ? number * 2654435761 % 6000 : number % 40;
  return fmt::format("'put {} {}'", number,
                     std::string(size, static_cast<char>('A' + number % 26)));
}

// The number after the last `label` in `text`, or 0.
uint64_t number_after(const std::string& text, std::string_view label) {
  const size_t at = text.rfind(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

void require_status(const Exit& exit, int status, std::string_view what) {
  if (exit.status == status) return;
  throw Error(
      fmt::format("{} ended with status {}:\n{}{}", what, exit.status, exit.output, exit.errors));
}

}  // namespace

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

void Store::start(Words arguments) {
  client.reset();
  arguments.insert(arguments.begin(), flags.begin(), flags.end());
  arguments.insert(arguments.begin(), {"--http-port", "0", "--ames-port", "0"});
  arguments.push_back(pier);
  king.emplace(Command{king_program(), arguments, environment});
}

// `await_live` sleeps for longer than a start takes, which thousands of cases cannot afford.
bool Store::connect() {
  for (const auto end = std::chrono::steady_clock::now() + 5min;
       std::chrono::steady_clock::now() < end;) {
    siginfo_t ended{};
    waitid(P_PID, king->id(), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) return false;
    std::this_thread::sleep_for(1ms);
    if (!exists(control_socket_path(pier))) continue;
    try {
      client.emplace(pier);
      // A dying king's socket may still take a connection.
      if (!client->ask("[0 %peek 0 /nothing]").empty()) return true;
    } catch (const Error&) {
      // The socket is that of a king that was killed.
    }
  }
  throw Error("the king neither starts nor ends");
}

void Store::open(Words arguments) {
  start(std::move(arguments));
  if (!connect()) require_status(king->finish(), -1, "the king");
}

void Store::close(int signal) {
  client.reset();
  require_status(stop(signal), signal == SIGKILL ? 128 + signal : 0, "the king");
}

void Store::command(Words arguments) {
  arguments.push_back(pier);
  require_status(run({king_program(), arguments, environment}), 0, arguments[0]);
}

// A king that is gone shows when its replies are read.
void Store::write(std::string_view frames) {
  ::send(client->socket().descriptor(), frames.data(), frames.size(), MSG_NOSIGNAL);
}

std::string Store::peek_frame(uint64_t key) {
  return client->frame(fmt::format("[0 %peek 0 /store/k{}]", key));
}

void Store::send(uint64_t count) {
  std::string frames;
  for (; count > 0; --count) {
    const uint64_t key = ++sent % key_count;
    frames += client->frame(fmt::format("[1 %ovum %$ /store %put 'k{}' {}]", key, value_of(sent)));
    if (sent % 3 == 0) frames += peek_frame(key);
    // Enter prints the number of keys.
    if (sent % 4 == 0 && sent <= key_count)
      frames += client->frame("[2 %ovum %d /term/1 %belt %ret ~]");
  }
  write(frames);
}

void Store::release(uint64_t number) {
  released = std::max(released, number);
  on_release();
}

void Store::read_effects() {
  std::string lines(4096, '\0');
  while (recv(king->socket().descriptor(), lines.data(), lines.size(), MSG_DONTWAIT) > 0) {
    release(number_after(lines, "Keys: "));
  }
}

bool Store::await(uint64_t number) {
  while (acknowledged < number) {
    const std::string reply = client->receive();
    if (reply == "[1 %news %done]") ++acknowledged;
    release(std::max(acknowledged, number_after(reply, "'put ")));
    read_effects();
    if (reply.starts_with("[1 %bail")) refusal = reply;
    if (reply.empty() || reply == refusal) return false;
  }
  return true;
}

bool Store::load(uint64_t count) {
  send(count);
  return await(sent);
}

void Store::verify() {
  client.emplace(pier);  // The one before may be owed replies.
  Words replies;
  uint64_t last = 0;
  std::string frames;
  for (uint64_t key = 0; key < key_count; ++key) frames += peek_frame(key);
  write(frames);
  while (replies.size() < key_count) {
    last = std::max(last, number_after(replies.emplace_back(client->receive()), "'put "));
  }
  const auto fail = [this](const std::string& problem) {
    throw Error(fmt::format("{}; the king had said:\n{}", problem, stop(SIGKILL).errors));
  };
  if (last < released || last > sent) {
    fail(fmt::format("the store ends at put {}, but {} were released and {} sent", last, released,
                     sent));
  }
  for (uint64_t key = 0; key < key_count; ++key) {
    const uint64_t age = (last + key_count - key) % key_count;
    const std::string expected = age < last
                                     ? fmt::format("[0 %peek 0 %noun {}]", value_of(last - age))
                                     : std::string(no_value);
    if (replies[key] != expected) {
      fail(fmt::format("after put {}, key {} gives {:.80}", last, key, replies[key]));
    }
  }
  release(sent = acknowledged = last);
}

}  // namespace fief::test
