#include "base/job.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace discolab {
namespace {
constexpr std::chrono::milliseconds kReportInterval{50};
}

Job::Job(unsigned threads, Monitor monitor)
    : threads_(threads),
      monitor_(std::move(monitor)),
      next_report_(std::chrono::steady_clock::now() + kReportInterval) {
  require_between("threads", threads, 1, kMaxThreads);
}

void Job::advance(uint64_t units) {
  const uint64_t done = done_.fetch_add(units, std::memory_order_relaxed) + units;
  if (stopped_.load(std::memory_order_relaxed)) throw Cancelled();
  if (!monitor_ || std::this_thread::get_id() != owner_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_report_) return;
  next_report_ = now + kReportInterval;
  const double fraction = static_cast<double>(done) / static_cast<double>(expected_);
  monitor_(expected_ == 0 ? 0.0 : std::min(fraction, 1.0));
}

void Job::for_each(uint64_t count, const Work& work) {
  std::atomic<uint64_t> next = 0;
  std::exception_ptr failure;
  std::mutex failure_lock;
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(failure_lock);
      if (!failure) failure = std::current_exception();
      stopped_ = true;
    }
  };
  const auto take_items = [&](unsigned worker) {
    guarded([&] {
      for (uint64_t item = next++; item < count; item = next++) {
        advance();
        work(item, worker);
      }
    });
  };

  std::vector<std::future<void>> helpers;
  try {
    for (unsigned worker = 1; worker < std::min<uint64_t>(threads_, count); ++worker) {
      helpers.push_back(std::async(std::launch::async, take_items, worker));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system has no more threads to give; those that started share all the items.
  }
  take_items(0);
  for (const auto& helper : helpers) {
    while (helper.wait_for(kReportInterval) == std::future_status::timeout) {
      guarded([&] { advance(); });
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Job::for_ranges(uint64_t count, uint64_t step,
                     const std::function<void(uint64_t first, uint64_t end)>& work) {
  expect(count);
  for_each(ceil_div(count, step), [&](uint64_t range, unsigned) {
    const uint64_t first = range * step;
    const uint64_t end = std::min(first + step, count);
    work(first, end);
    advance(end - first);
  });
}

}  // namespace discolab
