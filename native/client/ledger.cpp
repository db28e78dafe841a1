#include "client/ledger.h"

#include <ctime>

namespace discolab::client {
namespace {

constexpr std::array kParties{Party::kClient, Party::kOffline, Party::kOnline};

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

}  // namespace

std::string_view name_of(Phase phase) {
  return std::array{"base", "client_setup", "online", "update"}[static_cast<size_t>(phase)];
}

std::string_view name_of(Step step) {
  return std::array{"filter", "hints", "oprf", "pir"}[static_cast<size_t>(step)];
}

std::string_view name_of(Party party) {
  return std::array{"client", "offline", "online"}[static_cast<size_t>(party)];
}

double wall_seconds() { return seconds_on(CLOCK_MONOTONIC); }

Meter::Timer::Timer(Meter& meter, Party party) : meter_(meter), party_(party) { add_clocks(-1); }

Meter::Timer::~Timer() { add_clocks(1); }

void Meter::Timer::add_clocks(double sign) {
  Account& account = meter_.account(party_);
  account.is_timed = true;
  account.seconds += sign * wall_seconds();
  if (party_ == Party::kClient) account.cpu_seconds += sign * seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

Meter& Ledger::meter(Phase phase, Step step) {
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->round == round_;
       ++entry) {
    if (entry->phase == phase && entry->step == step) return entry->meter;
  }
  return entries_.emplace_back(Entry{phase, step, round_, {}}).meter;
}

std::vector<Cost> Ledger::costs() const {
  std::vector<Cost> rows;
  for (const auto& [phase, step, round, meter] : entries_) {
    for (const Party party : kParties) {
      const Meter::Account& account = meter.accounts_[static_cast<size_t>(party)];
      Cost row{phase, step, round, party, std::nullopt, account.seconds, account.cpu_seconds, 0};
      for (const Party receiver : kParties) {
        row.bytes_sent = account.sent[static_cast<size_t>(receiver)];
        if (row.bytes_sent == 0) continue;
        row.to = receiver;
        rows.push_back(row);
        row.seconds = row.cpu_seconds = 0;
      }
      if (account.is_timed && !row.to) rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace discolab::client
