// The machine at hand: what it is, how it fares, and whether a job fits its memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace discolab::client {

struct Machine {
  std::string processor;
  unsigned cores;
  std::string architecture;
  std::string aes_backend;
  std::optional<double> temperature_celsius;  // Of the hottest core, or else of the battery.
  std::optional<double> battery_percent;
};

Machine describe_machine();
unsigned usable_cores();
uint64_t memory_bytes();
uint64_t peak_rss_bytes();

/// Refuses what a server's sizes call for, if the kernel would kill it halfway.
void require_memory(const char* what, uint64_t bytes);

}  // namespace discolab::client
