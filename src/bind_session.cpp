// What ties the library to an R session.
#include <Rcpp.h>

#include <chrono>

#include "linalg/interrupt.h"

namespace {

// Lets the user interrupt, and a few times a second lets R show progress.
void attend_to_user() {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point due;
  Rcpp::checkUserInterrupt();
  if (Clock::now() < due) return;
  due = Clock::now() + std::chrono::milliseconds(250);
  Rcpp::Function("still_working",
                 Rcpp::Environment::namespace_env("evocurve"))();
}

}  // namespace

// [[Rcpp::init]]
void watch_for_interrupts(DllInfo* /*library*/) {
  evocurve::set_interrupt_check(attend_to_user);
}
