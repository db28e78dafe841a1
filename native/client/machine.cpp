#include "client/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/files.h"
#include "client/text.h"
#include "crypto/aes.h"

namespace discolab::client {
namespace {

constexpr unsigned kMaxThermalZones = 256;
constexpr double kHottestCelsius = 150;  // Sensors that are switched off give more.

/// Empty if it cannot be read, as much of /sys cannot on Android.
std::string system_file(const std::string& path) {
  try {
    return std::string(trimmed(text_of(read_file(path, uint64_t{1} << 22))));
  } catch (const InputError&) {
    return "";
  }
}

std::string field_of(std::string_view lines, std::string_view name) {
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    if (trimmed(take_until(line, ':')) == name) return printable(trimmed(line));
  }
  return "";
}

std::optional<double> reading(const std::string& path, double per_unit) {
  const auto number = whole_number(system_file(path));
  if (!number) return std::nullopt;
  return static_cast<double>(*number) / per_unit;
}

std::string processor_name(const std::string& architecture) {
  const std::string cpuinfo = system_file("/proc/cpuinfo");
  for (const std::string& name : {field_of(cpuinfo, "Hardware"), field_of(cpuinfo, "model name"),
                                  printable(system_file("/sys/devices/soc0/machine"))}) {
    if (!name.empty()) return name;
  }
  return architecture;
}

std::optional<double> temperature_celsius() {
  std::optional<double> hottest;
  for (unsigned number = 0; number < kMaxThermalZones; ++number) {
    const std::string zone = "/sys/class/thermal/thermal_zone" + std::to_string(number);
    const std::string type = system_file(zone + "/type");
    if (type.find("cpu") == std::string::npos && type != "x86_pkg_temp") continue;
    const auto celsius = reading(zone + "/temp", 1000);
    if (celsius < kHottestCelsius) hottest = std::max(hottest, celsius);
  }
  return hottest ? hottest : reading("/sys/class/power_supply/battery/temp", 10);
}

std::optional<double> battery_percent() {
  const auto of_phone = reading("/sys/class/power_supply/battery/capacity", 1);
  return of_phone ? of_phone : reading("/sys/class/power_supply/BAT0/capacity", 1);
}

}  // namespace

Machine describe_machine() {
  utsname system{};
  uname(&system);
  const std::string architecture = printable(system.machine);
  return {processor_name(architecture), usable_cores(),   architecture, aes_backend(),
          temperature_celsius(),        battery_percent()};
}

unsigned usable_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1L, sysconf(_SC_NPROCESSORS_ONLN));
}

uint64_t memory_bytes() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

uint64_t peak_rss_bytes() {
  // On Linux, ru_maxrss would also count what the parent held when it started this process.
  const std::string peak = field_of(system_file("/proc/self/status"), "VmHWM");
  if (const auto kib = whole_number(peak.substr(0, peak.find(' ')))) return *kib * 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return usage.ru_maxrss * 1024;
#endif
}

void require_memory(const char* what, uint64_t bytes) {
  if (bytes <= memory_bytes()) return;
  throw std::runtime_error(std::string(what) + " would take about " + size_text(bytes) +
                           " of memory, and this machine has " + size_text(memory_bytes()));
}

}  // namespace discolab::client
