// Threads, progress and cancellation for one long call.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>

namespace discolab {

struct Cancelled : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

class Job {
 public:
  static constexpr unsigned kMaxThreads = 1024;

  /// Called about 20 times a second on the thread that made the job, with the fraction done.
  /// It stops the job by throwing.
  using Monitor = std::function<void(double)>;
  using Work = std::function<void(uint64_t item, unsigned worker)>;

  explicit Job(unsigned threads = 1, Monitor monitor = {});

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Declares how many units `advance` will count in all.
  void expect(uint64_t units) { expected_ = units; }

  /// Counts progress, and throws if the job was stopped. Kernels call it every few milliseconds.
  void advance(uint64_t units = 0);

  /// Runs work(item, worker) for each item below `count`, where worker < threads().
  /// The first exception stops the other threads and is thrown again here.
  void for_each(uint64_t count, const Work& work);

  /// Runs work(first, end) over [0, count) in steps of `step`, and counts that as the progress.
  void for_ranges(uint64_t count, uint64_t step,
                  const std::function<void(uint64_t first, uint64_t end)>& work);

 private:
  unsigned threads_;
  Monitor monitor_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_report_;
  uint64_t expected_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace discolab
