#include "linalg/interrupt.h"

namespace evocurve {
namespace {

constexpr double kBetweenChecks = 2e7;

thread_local void (*host_check)() = nullptr;
thread_local double unchecked = 0;

}  // namespace

void set_interrupt_check(void (*check)()) { host_check = check; }

void check_interrupt() {
  unchecked = 0;
  if (host_check != nullptr) host_check();
}

void count_work(double operations) {
  unchecked += operations;
  if (unchecked >= kBetweenChecks) check_interrupt();
}

}  // namespace evocurve
