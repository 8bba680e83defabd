// Scales and weights that a few wild values cannot move.
#ifndef EVOCURVE_OBSERVE_STUDENT_H
#define EVOCURVE_OBSERVE_STUDENT_H

#include <vector>

namespace evocurve {

// The value at this share of their order, or zero if there are none. It
// reorders them.
double quantile_of(std::vector<double>& values, double share);

// The standard deviation of a normal whose upper quartile of sizes is theirs.
double usual_size(std::vector<double>& sizes);

// Student's distribution about zero, fitted to some sizes of departures.
class Student {
 public:
  explicit Student(std::vector<double> sizes);

  double scale() const { return scale_; }
  double freedom() const { return freedom_; }
  // The posterior mean precision of a departure of z scales.
  double weight(double z) const { return (freedom_ + 1) / (freedom_ + z * z); }
  double departure_at(double weight) const;

 private:
  double scale_;
  double freedom_;
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_STUDENT_H
