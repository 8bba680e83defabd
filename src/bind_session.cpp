// What ties the library to an R session.
#include <Rcpp.h>

#include "linalg/interrupt.h"

// [[Rcpp::init]]
void watch_for_interrupts(DllInfo* /*library*/) {
  evocurve::set_interrupt_check(Rcpp::checkUserInterrupt);
}
